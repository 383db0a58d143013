"""What the Python module adds to a call: small calls against NumPy, large ones against C, and memory over a million.

    PYTHONPATH=build/python python bench/python_calls.py [build/ravel]

The exit status is 1 if a target is missed.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import ravel

SMALL_TARGET, LARGE_TARGET, LEAK_TARGET_KB = 2.0, 1.05, 256

# Ravel's call, and NumPy's. x and y are NumPy's arrays of 16 floats, a and b are Ravel's.
SMALL_CALLS = [
    ("ravel.add(x, y)", "np.add(x, y)"),
    ("ravel.add(a, b)", "np.add(x, y)"),
    ("a + b", "x + y"),
    ("a * 2", "x * 2"),
    ("ravel.sqrt(x)", "np.sqrt(x)"),
    ("ravel.sum(x)", "x.sum()"),
    ("double(x)", "x * 2"),
    ("blend(x, y)", "x * 2 + y"),
    ("ravel.eval('x + y', x=x, y=y)", "x + y"),
    ("ravel.eval('x * 2 + y', x=x, y=y)", "x * 2 + y"),
]
LARGE_PROGRAMS = ["x * 2 + 1", "sum(x, axis=0)", "booleanMaskUpdate(x, x > 0.5, 0)", "inner(x[:256], x, min, add)"]


def small_names() -> dict[str, object]:
    x, y = np.random.default_rng(0).random((2, 16), dtype=np.float32)
    functions = {"double": ravel.compile("x => x * 2"), "blend": ravel.compile("(x, y) => x * 2 + y")}
    return {"np": np, "ravel": ravel, "x": x, "y": y, "a": ravel.asarray(x), "b": ravel.asarray(y), **functions}


def small_calls() -> Iterator[tuple[str, bool]]:
    names, count = small_names(), 1_000
    for calls in SMALL_CALLS:
        rounds = [[timeit.timeit(call, globals=names, number=count) for call in calls] for _ in range(100)]
        ours, theirs = np.min(rounds, axis=0) / count * 1e9
        yield (
            f"{calls[0]:36} {ours:7.0f} ns, NumPy {theirs:7.0f} ns: {ours / theirs:.2f}",
            ours <= SMALL_TARGET * theirs,
        )


def milliseconds_in_c(command: str, program: str, file: Path, count: int) -> float:
    output = subprocess.check_output([command, program, f"x={file}", "--time", str(count)])
    return float(json.loads(output)["median_ms"])


def large_calls(command: str) -> Iterator[tuple[str, bool]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "x.npy"
        np.save(file, np.random.default_rng(0).random((1024, 1024), dtype=np.float32))
        x = ravel.eval("x + 0", x=np.load(file))  # aligned, as the command's copy is
        for program in LARGE_PROGRAMS:
            timer = timeit.Timer("f(x=x)", globals={"f": ravel.compile(program), "x": x})
            rounds = [
                (statistics.median(timer.repeat(25, 1)) * 1e3, milliseconds_in_c(command, program, file, 25))
                for _ in range(9)
            ]
            ours, in_c = np.min(rounds, axis=0)
            yield f"{program:36} {ours:7.3f} ms, C     {in_c:7.3f} ms: {ours / in_c:.2f}", ours <= LARGE_TARGET * in_c


def leaks() -> tuple[str, bool]:
    timer = timeit.Timer("; ".join(call for call, _ in SMALL_CALLS), globals=small_names())
    timer.timeit(1000)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    timer.timeit(1_000_000 // len(SMALL_CALLS))
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return f"a million calls add {growth} KB to the peak memory", growth <= LEAK_TARGET_KB


def main() -> int:
    command = sys.argv[1] if len(sys.argv) > 1 else "build/ravel"
    # Leaks come first, before a larger peak can hide them.
    results = [leaks(), *small_calls(), *large_calls(command)]
    for line, met in results:
        print(line, "" if met else "MISSED")
    return 0 if all(met for _, met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
