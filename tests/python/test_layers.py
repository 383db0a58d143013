"""Each layer of src/ uses only those before it, in the order of docs/architecture.md, and no files form a circle."""

import json
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from command import ROOT

SOURCE = ROOT.resolve() / "src"
LAYERS = [
    "base",
    "array",
    "kernels",
    "graph",
    "plan",
    "run",
    "coerce",
    "text",
    "ops",
    "engine",
    "registry",
    "lang",
    "emit",
    "io",
]
MADE_BY_THE_BUILD = {"prelude_rows.c": "lang/prelude_rows.c", "embedded.c": "emit/embedded.c"}
MARK_FOR_THE_LINKER = "rv_planner_is_linked"  # see src/engine/linked.h
# The only files that may call each other in a circle, because what they do is recursive.
RECURSIONS = {
    "a statement holds expressions, and a lambda statements": "lang/parse_(control|expression|operand|statement)",
    "a program calls functions, which are programs": "lang/(run|call|lambda|traits|table|prelude|parse|language)",
    "planning a stage asks for further stages": "plan/(stages|survey|keeping|roles|lower)",
    "a step fetches rows, which runs steps": "run/(pass|steps|links|chains)",
    "rows hold values, which take the same subscripts": "ops/(select|ragged)/(select|update)",
}


def level(path):
    return LAYERS.index(path.relative_to(SOURCE).parts[0])


@cache
def includes():
    """Triples of a file, the header that it includes, and that header's name."""
    return [
        (path, SOURCE / header, header)
        for path in SOURCE.rglob("*")
        if path.is_file()
        for header in re.findall(r'^#\s*include "(.*)"', path.read_text(), re.MULTILINE)
    ]


@cache
def calls():
    """The same for symbols. The public headers declare functions of every layer, so only objects show who uses them."""
    defined, used = {}, []
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        path = Path(entry["file"]).resolve()
        if path.name in MADE_BY_THE_BUILD:
            path = SOURCE / MADE_BY_THE_BUILD[path.name]
        if path.is_relative_to(SOURCE):
            target = re.search(r" -o (\S+)", entry["command"])[1]
            symbols = subprocess.check_output(["nm", "-gP", target], cwd=entry["directory"], text=True)
            defined |= dict.fromkeys(re.findall(r"^(\w+) [^Uw]", symbols, re.MULTILINE), path)
            used += [(path, name) for name in re.findall(r"^(rv_\w+) U", symbols, re.MULTILINE)]
    return [(path, defined[name], name) for path, name in used if name != MARK_FOR_THE_LINKER]


def circles(uses):
    """The uses that lie on a circle."""
    needs = defaultdict(set)
    for user, used, _ in uses:
        needs[user].add(used)

    @cache
    def reach(start):
        found, edge = set(), {start}
        while edge:
            edge = set().union(*(needs[path] for path in edge)) - found
            found |= edge
        return found

    return [use for use in uses if use[0] != use[1] and use[0] in reach(use[1])]


@pytest.mark.parametrize("uses", [includes, calls])
def test_no_file_uses_a_later_layer(uses):
    assert uses()
    assert [use for use in uses() if level(use[1]) > level(use[0])] == []


def test_no_files_include_each_other_in_a_circle():
    assert circles(includes()) == []


def unit(path):
    """A file, or the recursion that it is a part of."""
    name = path.relative_to(SOURCE).with_suffix("").as_posix()
    return next((reason for reason, files in RECURSIONS.items() if re.fullmatch(files, name)), name)


def test_no_files_call_each_other_in_a_circle():
    assert circles([(unit(user), unit(used), name) for user, used, name in calls()]) == []


def test_only_run_deals_out_threads():
    users = [user for user, _, name in calls() if name in ("rv_parallel", "rv_workers")]
    assert users
    assert [user for user in users if user.parent != SOURCE / "run"] == []


def test_the_library_clears_no_error():
    """emit/ is its caller, and tries programs on made-up inputs."""
    assert [user for user, _, name in calls() if name == "rv_clear" and user.parent != SOURCE / "emit"] == []


def test_circles_are_found():
    ring = [("a", "b", 1), ("b", "c", 2), ("c", "a", 3)]
    assert circles([("in", "a", 0), *ring, ("c", "out", 4)]) == ring


def test_no_file_takes_a_records_names_to_follow_its_values():
    """A record that has grown has a gap there, which only rv_field_names passes."""
    idiom = re.compile(r"(\w+)->cells(?: \+ |\[)\1->size(?! -)")
    assert [path for path in SOURCE.rglob("*.[ch]") if idiom.search(path.read_text())] == []
