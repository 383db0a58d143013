"""Each layer of src/ uses only those before it, in the order of docs/architecture.md."""

import json
import re
import subprocess
from pathlib import Path

from command import ROOT

SOURCE = ROOT.resolve() / "src"
LAYERS = ["base", "array", "kernels", "graph", "plan", "run", "coerce", "text", "ops", "registry", "lang", "io"]


def level(path):
    return LAYERS.index(path.relative_to(SOURCE).parts[0])


def test_no_file_includes_a_later_layer():
    includes = [
        (path, header)
        for path in SOURCE.rglob("*")
        if path.is_file()
        for header in re.findall(r'^#\s*include "(.*)"', path.read_text(), re.MULTILINE)
    ]
    assert includes
    assert [(path, header) for path, header in includes if level(SOURCE / header) > level(path)] == []


def test_no_file_calls_a_later_layer():
    """The public headers declare functions of every layer, so only the objects show who calls them."""
    defined, used = {}, []
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        path = Path(entry["file"]).resolve()
        if path.name == "prelude_rows.c":  # the build makes it
            path = SOURCE / "lang/prelude.c"
        if path.is_relative_to(SOURCE):
            target = re.search(r" -o (\S+)", entry["command"])[1]
            symbols = subprocess.check_output(["nm", "-gP", target], cwd=entry["directory"], text=True)
            defined |= dict.fromkeys(re.findall(r"^(\w+) [^Uw]", symbols, re.MULTILINE), path)
            used += [(path, name) for name in re.findall(r"^(rv_\w+) U", symbols, re.MULTILINE)]
    assert used
    assert [(path, name) for path, name in used if level(defined[name]) > level(path)] == []


def test_no_file_takes_a_records_names_to_follow_its_values():
    """A record that has grown has a gap there, which only rv_field_names passes."""
    idiom = re.compile(r"(\w+)->cells(?: \+ |\[)\1->size(?! -)")
    assert [path for path in SOURCE.rglob("*.[ch]") if idiom.search(path.read_text())] == []
