"""Planning changes no value and no failure."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SETTINGS = [
    {},
    {"RAVEL_THREADS": "3"},
    {"RAVEL_FUSE": "always", "RAVEL_THREADS": "1"},
    {"RAVEL_FUSE": "never"},
    {"RAVEL_ISA": "baseline", "RAVEL_THREADS": "2"},
    {"RAVEL_ISA": "avx2", "RAVEL_THREADS": "1"},
]
PROGRAMS = 400


@pytest.mark.parametrize("number", range(len(SETTINGS)), ids=map(str, SETTINGS))
def test_random_programs_give_what_their_statements_give_one_at_a_time(number):
    command = [sys.executable, Path(__file__).with_name("random_programs.py"), str(number * PROGRAMS), str(PROGRAMS)]
    done = subprocess.run(command, env=os.environ | SETTINGS[number], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr[-2000:]
