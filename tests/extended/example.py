"""Running a program that scripts/example has built."""

import subprocess

from command import ROOT

BUILT = ROOT / "build-examples"


def run(name, *arguments):
    return subprocess.run([BUILT / name, *arguments], capture_output=True, text=True, timeout=120)


def scored(name, *arguments):
    """The numbers that start its lines, and the words after them."""
    done = run(name, *arguments)
    assert done.returncode == 0, done.stderr
    rows = [line.split(" ", 1) for line in done.stdout.splitlines()]
    return [float(score) for score, _ in rows], [words for _, words in rows]


def assert_refused(name, *arguments, saying):
    done = run(name, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert saying in done.stderr
