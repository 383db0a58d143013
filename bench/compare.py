"""Time the workloads beside NumPy, PyTorch and JAX on the same inputs and cores, and check that the results agree.

usage: compare.py [NAME...] [--threads N] [--chart FILE.svg]

Prints a Markdown table. Exits 1 if a workload is short of its target.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
from matplotlib import pyplot
from terms import restart_on_equal_terms
from workloads import WORKLOADS, Inputs, Workload

BUILD = Path(__file__).parents[1] / "build"
ROUNDS = 5


@dataclass
class Timing:
    """In milliseconds."""

    work: Workload
    ours: float
    plain: float
    best: float
    peer: str
    limit: float

    @property
    def ratio(self) -> float:
        return self.best / self.ours


def peer_calls(work: Workload, inputs: Inputs) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each variant with its library's name. Plain NumPy comes first."""
    peers: list[tuple[str, list[str], Callable[[Any], Any]]] = [
        ("NumPy", work.numpy, np.asarray),
        ("PyTorch", work.torch, torch.from_numpy),
        ("JAX", work.jax, jax.numpy.asarray),
    ]
    for library, variants, convert in peers:
        for code in variants:
            scope: dict[str, Any] = {"np": np, "torch": torch, "jax": jax, "jnp": jax.numpy}
            exec(f"def run({', '.join(inputs)}):\n " + code.replace("\n", "\n ") + "\n return o", scope)
            call = partial(jax.jit(scope["run"]) if library == "JAX" else scope["run"], *map(convert, inputs.values()))
            yield library, partial(finished, call) if library == "JAX" else call


def finished(call: Callable[[], Any]) -> Any:
    return call().block_until_ready()


def median_ms(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.15:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def reported_ms(*command: object) -> float:
    """Ravel gets none of the peers' allocator settings."""
    settings = {name: value for name, value in os.environ.items() if name != "GLIBC_TUNABLES"}
    return float(json.loads(subprocess.check_output([str(word) for word in command], env=settings))["median_ms"])


def check(got: Any, want: Any, work: Workload) -> None:
    if want.dtype.kind == "f":
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=work.atol, err_msg=work.name)
    else:
        np.testing.assert_array_equal(got, want, err_msg=work.name)


def measure(work: Workload, folder: Path) -> Timing:
    """Each side's best median, over rounds in which they take turns."""
    inputs = work.inputs()
    peers = list(peer_calls(work, inputs))
    want = np.asarray(peers[0][1]())
    for _, call in peers:
        check(call(), want, work)
    for name, array in inputs.items():
        np.save(folder / name, array)
    files, result = [f"{name}={folder / name}.npy" for name in inputs], folder / "result.npy"
    input_bytes = sum(array.nbytes for array in inputs.values())

    rounds = []
    for _ in range(ROUNDS):
        theirs = [median_ms(call) for _, call in peers]
        time.sleep(0.25)  # until the peers' workers stop spinning
        ours = reported_ms(BUILD / "ravel", work.ravel, *files, "--time", 21, "-o", result)
        rounds.append([ours, reported_ms(BUILD / "bench_limits", input_bytes, want.nbytes, work.operations), *theirs])
    got = np.load(result)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), work.name
    check(got, want, work)
    ours, limit, *theirs = np.min(rounds, axis=0)
    return Timing(work, ours, theirs[0], min(theirs), peers[np.argmin(theirs)][0], limit)


def draw(timings: list[Timing], path: str) -> None:
    timings = sorted(timings, key=lambda timing: timing.ratio)
    names = [timing.work.name for timing in timings]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ravel"})
    figure, axes = pyplot.subplots(figsize=(7, 7), layout="constrained")
    colours = ["#2a6fb0" if timing.ratio >= 1 else "#c8553d" for timing in timings]
    bars = axes.barh(names, [timing.ratio - 1 for timing in timings], left=1, color=colours)
    axes.bar_label(bars, [f"{timing.ratio:.2f}" for timing in timings], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlim=(0.5, 24), xlabel="times faster than the fastest of NumPy, PyTorch and JAX")
    axes.margins(y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--chart")
    args = parser.parse_args()
    restart_on_equal_terms(args.threads)

    known = {work.name: work for work in WORKLOADS}
    print("| workload | Ravel ms | plain NumPy ms | best peer ms | peer | ratio | target | of the limit |")
    print("|---|--:|--:|--:|---|--:|--:|--:|")
    timings = []
    for name in args.names or known:
        with tempfile.TemporaryDirectory() as folder:
            t = measure(known[name], Path(folder))
        timings.append(t)
        near = f"{t.limit / t.ours:.0%}" if args.threads == 1 else ""
        verdict = f"{t.work.target:g}" + ("" if t.ratio >= t.work.target else " (short)")
        times = f"{t.ours:.2f} | {t.plain:.2f} | {t.best:.2f}"
        print(f"| {name} | {times} | {t.peer} | {t.ratio:.2f} | {verdict} | {near} |", flush=True)

    met = sum(t.ratio >= t.work.target for t in timings)
    over_best = statistics.geometric_mean(t.ratio for t in timings)
    over_plain = statistics.geometric_mean(t.plain / t.ours for t in timings)
    print(f"\n{met} of {len(timings)} on target. Geometric mean: {over_best:.2f} times the best peer,", end=" ")
    print(f"{over_plain:.2f} times plain NumPy.")
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}, JAX {jax.__version__}")
    if args.chart:
        draw(timings, args.chart)
    return int(met < len(timings))


if __name__ == "__main__":
    sys.exit(main())
