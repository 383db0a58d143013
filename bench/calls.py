"""Calls on 16 floats from C, beside NumPy's. Exits 1 if an addition costs more than a fifth of NumPy's."""

import json
import statistics
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np

NUMPY = {"rv_add": "x + y", "rv_sum": "x.sum()", "rv_call": "x * 2 + y", "rv_call_into": "np.add(x * 2, y, out)"}


def main() -> int:
    ours = json.loads(subprocess.check_output(Path(__file__).parents[1] / "build" / "bench_calls"))
    x, y, out = np.ones((3, 16), np.float32)
    shares = {}
    for name, code in NUMPY.items():
        times = timeit.repeat(code, globals={"np": np, "x": x, "y": y, "out": out}, number=10_000, repeat=21)
        theirs = statistics.median(times) * 1e5
        shares[name] = ours[name] / theirs
        print(f"{name:14}{ours[name]:5} ns, NumPy's {code:22}{theirs:5.0f} ns: {shares[name]:.2f}")
    return int(shares["rv_add"] > 0.2)


if __name__ == "__main__":
    sys.exit(main())
