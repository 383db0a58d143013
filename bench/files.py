"""Speed and peak memory of loading files, against pandas and Python. Exits with 1 if a target is missed.

usage: python bench/files.py [slice] [csv] [json] [info]

The command is $RAVEL, or build/ravel. Its times include starting the process; pandas' and json's do not.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

RAVEL = os.environ.get("RAVEL", str(Path(__file__).parents[1] / "build" / "ravel"))
MB = 1e6
TEXT_BYTES = 100_000_000


class Figure(NamedTuple):
    name: str
    detail: str
    value: float
    limit: float


def seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def process_seconds(command: list[str], rounds: int) -> float:
    return seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL), rounds)


def peak_bytes(command: list[str]) -> int:
    """Through GNU time, since a child of this process would inherit its peak."""
    done = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True)
    return int(done.stderr) * 1024


def ratio(name: str, ours: float, theirs: float, limit: float) -> Figure:
    return Figure(name, f"{ours * 1e3:.1f} / {theirs * 1e3:.1f} ms", ours / theirs, limit)


def sparse_tensor(path: Path, rows: int) -> list[str]:
    """Writes f32 [rows, 1024] with no disk behind it, and returns the command that takes a slice."""
    size = rows * 4096
    if path.suffix == ".npy":
        np.lib.format.open_memmap(path, "w+", np.float32, (rows, 1024))
    else:
        header = json.dumps({"w": {"dtype": "F32", "shape": [rows, 1024], "data_offsets": [0, size]}}).encode()
        path.write_bytes(struct.pack("<Q", len(header)) + header)
        os.truncate(path, 8 + len(header) + size)
    return [RAVEL, f"{'x' if path.suffix == '.npy' else 'x.w'}[{rows // 2}:{rows // 2 + 4}, :8]", f"x={path}"]


def slices(folder: Path) -> Iterator[Figure]:
    for suffix in ".npy", ".safetensors":
        large, small = sparse_tensor(folder / f"large{suffix}", 1 << 19), sparse_tensor(folder / f"small{suffix}", 16)
        # The two are a tie within the noise of starting a process.
        yield ratio(f"2 GB {suffix} slice / small", process_seconds(large, 50), process_seconds(small, 50), 1.1)
        yield Figure(f"2 GB {suffix} slice, MB", "", peak_bytes(large) / MB, 50)


def samples() -> Iterator[tuple[str, list[list[float]]]]:
    rng = np.random.default_rng(0)
    floats = rng.normal(size=(20000, 10))
    yield "17 digits", floats.tolist()
    yield "4 decimals", (floats * 100).round(4).tolist()
    yield "integers", rng.integers(0, 1000, floats.shape).tolist()


def loading(name: str, path: Path, cells: int, peer: Callable[[], object], limit: float) -> Iterator[Figure]:
    command = [RAVEL, "0", f"x={path}"]
    yield ratio(name, process_seconds(command, 3), seconds(peer, 1), limit)
    peak = peak_bytes(command)
    yield Figure("  peak memory / array", f"{peak / MB:.0f} / {cells * 8 / MB:.0f} MB", peak / (cells * 8), 3)


def tables(folder: Path) -> Iterator[Figure]:
    path = folder / "table.csv"
    for name, rows in samples():
        block = "".join(",".join(map(str, row)) + "\n" for row in rows)
        copies = TEXT_BYTES // len(block)
        path.write_text("a,b,c,d,e,f,g,h,i,j\n" + block * copies)
        yield from loading(f"CSV of {name} / pandas", path, copies * len(rows) * 10, partial(pd.read_csv, path), 1)


def documents(folder: Path) -> Iterator[Figure]:
    path = folder / "matrix.json"

    def peer() -> object:
        with path.open() as file:
            return np.array(json.load(file))

    for name, rows in samples():
        block = json.dumps(rows)[1:-1]
        copies = TEXT_BYTES // len(block)
        path.write_text("[" + ", ".join([block] * copies) + "]")
        yield from loading(f"JSON of {name} / Python", path, copies * len(rows) * 10, peer, 1 / 3)


def start_up(folder: Path) -> Iterator[Figure]:
    np.save(path := folder / "info.npy", np.linspace(0, 1, 1000))
    importing = process_seconds([sys.executable, "-c", "import numpy"], 10)
    yield ratio("info / import numpy", process_seconds([RAVEL, "info", str(path)], 50), importing, 0.1)


def main(names: list[str]) -> bool:
    groups = {"slice": slices, "csv": tables, "json": documents, "info": start_up}
    missed = False
    print(f"{'':58}{'value':>8}{'limit':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or groups:
            for figure in groups[name](Path(folder)):
                verdict = "  MISSED" if figure.value > figure.limit else ""
                print(f"{figure.name:36}{figure.detail:>22}{figure.value:8.2f}{figure.limit:8.2f}{verdict}", flush=True)
                missed |= bool(verdict)
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
