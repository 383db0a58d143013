"""The worked examples in tests/cases, through the command, and the reference page against the function table.

A case is `PROGRAM ==> JSON`, or `PROGRAM ==> error` and then words that the message's first line must have. Bools equal
1 and 0, integers compare exactly, and fractions to one part in a million. $RAVEL is the command, if not build/ravel.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RAVEL = Path(os.environ.get("RAVEL", ROOT / "build/ravel")).resolve()


def cases():
    for path in sorted((ROOT / "tests/cases").glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                yield pytest.param(*line.split(" ==> "), id=f"{path.name}:{number}")


def matcher(expected):
    """A value that equals what the case allows, with a record's fields in order."""
    if isinstance(expected, list | tuple):
        return type(expected)(map(matcher, expected))
    return pytest.approx(expected, rel=1e-6, nan_ok=True) if isinstance(expected, float) else expected


def parse(text):
    return json.loads(text, object_pairs_hook=tuple)


@pytest.mark.parametrize(("program", "expected"), list(cases()))
def test_case(program, expected):
    done = subprocess.run([RAVEL, "--json", "--", program], capture_output=True, encoding="utf-8", timeout=60)
    if not expected.startswith("error"):
        assert done.returncode == 0, done.stderr
        assert parse(done.stdout) == matcher(parse(expected))
        return
    assert done.returncode == 2
    first_line = done.stderr.splitlines()[0]
    for word in expected.split()[1:]:
        assert re.search(rf"\b{word}\b" if word.isdigit() else re.escape(word), first_line, re.IGNORECASE)


def test_the_reference_page_is_current():
    script = [sys.executable, ROOT / "scripts/make_reference.py", RAVEL.with_name("libravel.so")]
    assert subprocess.check_output(script) == (ROOT / "docs/reference.md").read_bytes()
