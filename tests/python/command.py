"""Running the ravel command, whose path is $RAVEL or build/ravel."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
RAVEL = str(Path(os.environ.get("RAVEL", ROOT / "build" / "ravel")).resolve())


def run(*arguments, stdin=b"", **options):
    return subprocess.run([RAVEL, *map(str, arguments)], input=stdin, capture_output=True, timeout=60, **options)


def value(*arguments, status=0, **options):
    """What the command prints, as JSON, or None if it prints nothing."""
    done = run(*arguments, **options)
    assert (done.returncode, done.stderr.decode()) == (status, "")
    return json.loads(done.stdout) if done.stdout else None


def loaded(path, *options):
    return value("x", f"x={path}", *options)


def assert_fails(arguments, *words, **options):
    """The command exits with status 2, and its message's first line has each of the words."""
    done = run(*arguments, **options)
    message = done.stderr.decode().partition("\n")[0]
    assert done.returncode == 2, done.stdout
    assert all(word in message for word in words), message
