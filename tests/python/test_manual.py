"""Every example and link in the Markdown pages, against an installed copy of the build.

A page's blocks run in order, in a new folder that has only examples/. A block's language says how:

    js              programs, each ending in `# => JSON`, or in `# => error: ` and the message's first line
    console         `$ ` commands, each followed by its output
    pycon           a doctest
    c               a program, or static functions (which later blocks have too) and then statements that have `cx`;
                    each `/* => LINE */` is a line of output
    LANGUAGE PATH   an excerpt, which must be in that file of the repository
    javascript      a module, which tests/web/manual.test.mjs runs; each `// => LINE` is a line of output
    sh, cmake, text not run here: commands that set up, build or install, and plain text

In expected output, `...` stands for any text, and runs of white space are all alike.
"""

import doctest
import os
import re
import subprocess

import pytest
from command import ROOT

PAGES = sorted(
    [*ROOT.glob("*.md"), *(page for top in ("docs", "examples", "bench") for page in (ROOT / top).rglob("*.md"))]
)
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
C_PROGRAM = """
#include <ravel/io.h>
#include <ravel/ravel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
%s
int main(void) {
    rv_ctx *cx = rv_ctx_new(NULL);
    {%s}
    if (rv_error(cx) != RV_OK) puts(rv_message(cx));
    rv_ctx_free(cx);
}
"""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", prefix], check=True, capture_output=True)
    return prefix


@pytest.fixture
def user_folder(installed, tmp_path, monkeypatch):
    pkgconfig = next(installed.rglob("pkgconfig"))
    monkeypatch.setenv("PATH", str(installed / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(pkgconfig))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(pkgconfig.parent))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")


def shell(command, stdin=""):
    streams = {"input": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-c", command], encoding="utf-8", timeout=300, **streams)


def assert_shows(example, output, expected):
    if not doctest.OutputChecker().check_output(expected.strip(), output.strip(), LOOSELY):
        pytest.fail(f"{example}\ngave\n{output}", pytrace=False)


def run_programs(text, _):
    *parts, rest = re.split(r"# => (.*)\n", text)
    assert not rest.strip(), f"{rest} has no result"
    for program, expected in zip(parts[::2], parts[1::2]):
        done = subprocess.run(["ravel", "--json", "--", program], capture_output=True, encoding="utf-8", timeout=60)
        error = done.stderr.partition("\n")[0].replace("ravel:", "error:", 1)
        assert_shows(program, error if done.returncode else done.stdout, expected)


def run_commands(text, _):
    first, *parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", text, flags=re.MULTILINE)
    assert not first, f"{first} follows no command"
    for command, expected in zip(parts[::2], parts[1::2]):
        assert_shows(command, shell(command).stdout, expected)


def run_python(text, variables):
    session = doctest.DocTestParser().get_doctest(text, variables, "example", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=LOOSELY).run(session, clear_globs=False)
    assert attempted and not failed
    variables.update(session.globs)


def run_c(text, variables):
    source = text
    if "int main(" not in text:
        functions = re.match(r"(?s)(.*^static .*?^}\n)?", text, re.MULTILINE)[0]
        variables["C functions"] = variables.get("C functions", "") + functions
        source = C_PROGRAM % (variables["C functions"], text.removeprefix(functions))
    libraries = "$(pkg-config --cflags --libs ravel-io)"
    if '#include "' in text:  # code for the inside of the library, whose names only the archive has
        libraries = f"-I'{ROOT}/src' $(pkg-config --cflags ravel) \"$LD_LIBRARY_PATH/libravel.a\""
    options = "-std=c11 -Wall -Wno-unused-function -Werror -fsanitize=address -pthread"
    done = shell(f"cc {options} -xc - -xnone {libraries} -lm -o example && ./example", source)
    assert done.returncode == 0, f"{text}\ngave {done.stdout}"
    assert_shows(text, done.stdout, "\n".join(re.findall(r"/\* => (.*?) \*/", text)))


RUNNERS = {"js": run_programs, "console": run_commands, "pycon": run_python, "c": run_c}


@each_page
def test_examples(page, user_folder):
    variables = {}
    for language, path, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if path:
            assert_shows(f"looking in {path} for\n{text}", (ROOT / path).read_text(), f"...{text.strip()}...")
        elif language not in ("sh", "cmake", "text", "javascript", ""):
            RUNNERS[language](text, variables)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    for link in re.findall(r"\]\((?!\w+:)(.*?)\)", re.sub(r"`.*?`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
