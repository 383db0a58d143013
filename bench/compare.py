"""Time a suite beside the libraries that a user could pick instead, and check that the results agree.

Prints a Markdown table. Each ratio is another side's time over Ravel's.
"""

import argparse
import ctypes
import importlib
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jax  # isort: skip  # loaded after pyarrow, it crashes
import awkward
import cv2
import numpy as np
import pandas
import scipy
import torch
from PIL import Image
from terms import restart_on_equal_terms
from workload import Array, Inputs, Workload

RAVEL = Path(__file__).parents[1] / "build" / "ravel"
ROUNDS = 3
MODULES = {"np": np, "torch": torch, "jax": jax, "jnp": jax.numpy, "cv2": cv2, "scipy": scipy, "Image": Image}
MODULES |= {"pd": pandas, "ak": awkward}
LIBRARIES = {"cv2": "OpenCV", "scipy": "SciPy", "Image": "Pillow", "pd": "pandas", "ak": "Awkward"}
C_TYPES = {"float32": "float", "float64": "double", "bool": "uint8_t"}
C_FLAGS = ["-O3", "-march=native", "-mprefer-vector-width=512", "-ffast-math", "-fPIC"]
Call = Callable[[], Any]


def peer_calls(work: Workload, inputs: Inputs) -> Iterator[tuple[str, Call]]:
    """Each variant with its library's name. Plain NumPy comes first."""
    peers: list[tuple[str, list[str], Callable[[Any], Any]]] = [
        ("NumPy", work.numpy + work.other, np.asarray),
        ("PyTorch", work.torch, torch.from_numpy),
        ("JAX", work.jax, jax.numpy.asarray),
    ]
    for library, variants, convert in peers:
        for code in variants:
            scope: dict[str, Any] = dict(MODULES)
            exec(f"def run({', '.join(inputs)}):\n " + code.replace("\n", "\n ") + "\n return o", scope)
            call = partial(jax.jit(scope["run"]) if library == "JAX" else scope["run"], *map(convert, inputs.values()))
            named = [name for module, name in LIBRARIES.items() if re.search(rf"(?<![.\w]){module}\.", code)]
            yield [*named, library][0], partial(finished, call) if library == "JAX" else call


def finished(call: Call) -> Any:
    return call().block_until_ready()


def c_call(body: str, arrays: Inputs, folder: Path) -> Call:
    """The loop that a C programmer would write, built for this CPU with fast maths."""
    parameters = [f"{C_TYPES.get(a.dtype.name, a.dtype.name + '_t')} *restrict {name}" for name, a in arrays.items()]
    lines = [f"#include <{name}.h>" for name in ("math", "stdint", "stdlib", "string")]
    lines += ["#define FOR(i, n) for (int i = 0; i < (n); i++)", f"void run({', '.join(parameters)}) {{ {body} }}"]
    (folder / "loop.c").write_text("\n".join(lines))
    subprocess.run(["cc", *C_FLAGS, "-c", "loop.c"], cwd=folder, check=True)
    # Linked with fast maths, it would turn off subnormals for the whole process.
    subprocess.run(["cc", "-shared", "loop.o", "-o", "loop.so", "-lm"], cwd=folder, check=True)
    run = ctypes.CDLL(str(folder / "loop.so")).run
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays.values()]
    return lambda: (run(*pointers), arrays["o"])[1]


def median_ms(call: Call) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.15:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def check(got: Array, want: Array, work: Workload) -> None:
    if want.dtype.kind in "fc":
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=work.atol, err_msg=work.name)
    else:
        np.testing.assert_allclose(got.astype(np.int64), want, rtol=0, atol=int(work.atol), err_msg=work.name)


def ravel_ms(work: Workload, want: Array, folder: Path, options: list[str]) -> float:
    """Ravel gets none of the peers' allocator settings."""
    settings = {name: value for name, value in os.environ.items() if name != "GLIBC_TUNABLES"}
    command = [str(RAVEL), work.ravel, *options, "--time", "21", "-o", "result.npy"]
    report = json.loads(subprocess.check_output(command, env=settings, cwd=folder))
    got = np.load(folder / "result.npy")
    assert (got.dtype, got.shape) == (want.dtype, want.shape), work.name
    check(got, want, work)
    return float(report["median_ms"])


def measure(work: Workload, folder: Path, ways: dict[str, list[str]]) -> dict[str, float]:
    """Each side's best median in milliseconds, over rounds in which they take turns."""
    inputs = work.inputs()
    peers = list(peer_calls(work, inputs))
    want = np.asarray(peers[0][1]())
    if work.c:
        peers.append(("C", c_call(work.c, inputs | {"o": np.empty(want.shape, want.dtype)}, folder)))
    for _, call in peers:
        check(np.asarray(call()), want, work)
    for name, array in inputs.items():
        np.save(folder / name, array)
    files = [f"{name}={name}.npy" for name in inputs]

    times: list[tuple[str, float]] = []
    for _ in range(ROUNDS):
        theirs = [(library, median_ms(call)) for library, call in peers]
        time.sleep(0.25)  # until the peers' workers stop spinning
        times += [*theirs, ("plain NumPy", theirs[0][1])]
        times += [(way, ravel_ms(work, want, folder, files + options)) for way, options in ways.items()]
    return dict(sorted(times, key=lambda timing: -timing[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=["programs", "untuned", "operations", "fields"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--native", action="store_true", help="also time Ravel with --native")
    args = parser.parse_intermixed_args()
    restart_on_equal_terms(args.threads)
    cv2.setNumThreads(args.threads)

    known = {work.name: work for work in importlib.import_module(args.suite).WORKLOADS}
    ways: dict[str, list[str]] = {"Ravel": [], "native": ["--native"]} if args.native else {"Ravel": []}
    has_loops = any(work.c for work in known.values())
    columns = ["", "best library", "its ms", *["C loop ms"] * has_loops]
    columns += [title for way in ways for title in (f"{way} ms", "ratio")]
    print("| " + " | ".join(columns) + " |\n|---|---|" + "--:|" * (len(columns) - 2))
    rows = []
    for name in args.names or known:
        with tempfile.TemporaryDirectory() as folder:
            ms = measure(known[name], Path(folder), ways)
        best = min((side for side in ms if side not in ("C", "plain NumPy", *ways)), key=ms.__getitem__)
        rows.append(ms | {"the best library": ms[best]})
        cells = [name, best, f"{ms[best]:.3f}", *[f"{ms['C']:.3f}" if "C" in ms else ""] * has_loops]
        cells += [cell for way in ways for cell in (f"{ms[way]:.3f}", f"{ms[best] / ms[way]:.2f}")]
        print("| " + " | ".join(cells) + " |", flush=True)

    print()
    for way in ways:
        for side in "the best library", "plain NumPy", "C":
            if ratios := [ms[side] / ms[way] for ms in rows if side in ms]:
                print(f"{way}: {statistics.geometric_mean(ratios):.2f} times {side}, over {len(ratios)}")
    print(", ".join(f"{each.__name__} {each.__version__}" for each in (np, torch, jax, cv2, scipy, pandas, awkward)))


if __name__ == "__main__":
    main()
