"""Dask, on a real cluster of two worker processes."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/dask_cluster.py"


def test_the_example_matches_a_single_process():
    done = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("two workers match one process") == 4
