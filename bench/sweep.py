"""Look for speed cliffs: time ordinary calls beside plain NumPy, on one thread, and list the worst ratios.

usage: sweep.py [FAMILY...] [--match TEXT] [--worst N]

The cases are in cliffs/, a file per family. Both sides produce a finished row-major result, and must agree on it.
Exits 1 if a case is wrong or below its floor.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import ravel
from cliffs import Case
from terms import restart_on_equal_terms


def best_seconds(call: Callable[[], Any], budget: float) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(case: Case) -> tuple[float, float]:
    """Seconds for Ravel and for NumPy. A near miss is measured again, in turns."""
    program = ravel.compile(f"({', '.join(case.inputs)}) => {{ return {case.ravel} }}")
    code = compile(case.numpy, case.name, "eval")
    arguments = list(case.inputs.values())

    def ours() -> Any:
        return program(*arguments).contiguous()

    def theirs() -> Any:
        return np.asarray(eval(code, {"np": np, **case.inputs}), order="C")

    got, want = np.asarray(ours()), theirs()
    if got.shape != want.shape or not np.allclose(got, want, rtol=case.tolerance, atol=case.tolerance, equal_nan=True):
        raise ValueError("the results differ")
    times = best_seconds(ours, 0.01), best_seconds(theirs, 0.01)
    if times[1] / times[0] < case.floor:
        for _ in range(5):
            times = min(times[0], best_seconds(ours, 0.03)), min(times[1], best_seconds(theirs, 0.03))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--match", default="", help="only the cases whose names have this in them")
    parser.add_argument("--worst", type=int, default=15, help="how many cases to list")
    args = parser.parse_args()
    restart_on_equal_terms()
    families = args.families or sorted(path.stem for path in (Path(__file__).parent / "cliffs").glob("[!_]*.py"))

    rows, wrong = [], 0
    for family in families:
        for case in importlib.import_module(f"cliffs.{family}").cases():
            if args.match not in case.name:
                continue
            try:
                with np.errstate(all="ignore"):
                    ours, theirs = measure(case)
                rows.append((theirs / ours, ours, theirs, case.floor, case.name))
            except (ValueError, TypeError, OverflowError, IndexError) as error:
                print(f"FAILED {case.name}: {error}")
                wrong += 1

    rows.sort()
    print(f"{'ratio':>6} {'ravel ms':>9} {'numpy ms':>9}  case")
    for ratio, ours, theirs, floor, name in rows[: args.worst]:
        print(f"{ratio:6.2f} {ours * 1e3:9.3f} {theirs * 1e3:9.3f}  {name}{'  (cliff)' if ratio < floor else ''}")
    cliffs = sum(ratio < floor for ratio, _, _, floor, _ in rows)
    mean = statistics.geometric_mean([row[0] for row in rows] or [1])
    print(f"{len(rows)} cases, {cliffs} cliffs, {wrong} wrong; geometric mean {mean:.2f} times NumPy")
    return int(cliffs + wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
