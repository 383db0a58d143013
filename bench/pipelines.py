"""The work before and after a model: Ravel from C against OpenCV, NumPy and PyTorch, on one thread and the same inputs.

    bench/run pipelines

Ravel runs the scripts of examples/recipes, and the results must agree. Ravel and the peers take turns, and each figure
is the least of the rounds' medians. The exit status is 1 if a target is missed.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[Any]
SIDE, CLASSES, ANCHORS, K = 640, 80, 8400, 50
ROOT, ROUNDS = Path(__file__).parents[1], 5
TARGETS = [
    ("letterbox", "OpenCV blobFromImage", 1.5),
    ("letterbox", "OpenCV resize, NumPy", 1.5),
    ("decode", "NumPy, NMSBoxes", 3),
    ("decode", "a C loop", 1),
    ("topK", "argpartition", 1),
    ("topK", "torch.topk", 1),
]


def detector_output(rng: np.random.Generator) -> Array:
    """Low scores everywhere, but for 20 objects that 10 anchors each have seen."""
    out = np.vstack(
        [
            rng.uniform(20, 620, (2, ANCHORS)),
            rng.uniform(20, 200, (2, ANCHORS)),
            rng.uniform(0, 0.05, (CLASSES, ANCHORS)),
        ]
    )
    for anchors in rng.permutation(ANCHORS)[:200].reshape(20, 10):
        out[:4, anchors] = out[:4, anchors[:1]] + rng.normal(0, 4, (4, 10))
        out[4 + rng.integers(CLASSES), anchors] = rng.uniform(0.3, 0.95, 10)
    return out[None].astype(np.float32)


def letterboxed(frame: Array) -> Array:
    return cv2.copyMakeBorder(cv2.resize(frame, (SIDE, 360)), 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)


def letterbox_by_blob(frame: Array) -> Array:
    return np.asarray(cv2.dnn.blobFromImage(letterboxed(frame), 1 / 255)[0])


def letterbox_by_numpy(frame: Array, out: Array) -> Array:
    np.multiply(letterboxed(frame).transpose(2, 0, 1), np.float32(1 / 255), out=out)
    return out


def decode_by_numpy(out: Array) -> dict[str, Array]:
    best = out[0, 4:].max(axis=0)
    keep = np.flatnonzero(best > 0.25)
    found, scores = out[0][:, keep], best[keep]
    classes = found[4:].argmax(axis=0)
    corners, sides = (found[:2] - found[2:4] / 2).T, found[2:4].T
    # Moving each class's boxes apart keeps them from suppressing another's.
    apart: Any = np.hstack([corners + 4096 * classes[:, None], sides])
    kept: Array = np.asarray(cv2.dnn.NMSBoxes(apart, scores, 0.25, 0.45))
    return {"boxes": np.hstack([corners, corners + sides])[kept], "scores": scores[kept], "classes": classes[kept]}


def top_k_by_numpy(scores: Array) -> Array:
    indices = np.argpartition(scores, -K)[-K:]
    return indices[np.argsort(-scores[indices])]


def median_ms(call: Callable[[], object]) -> float:
    return 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=101))


def check_results(directory: Path, frame: Array, detector: Array, scores: Array) -> None:
    image = np.fromfile(directory / "letterbox.bin", np.float32).reshape(3, SIDE, SIDE)
    for want in letterbox_by_blob(frame), letterbox_by_numpy(frame, np.empty_like(image)):
        np.testing.assert_allclose(image, want, atol=1.01 / 255)
    decoded = json.loads((directory / "decode.json").read_text())
    for name, want in decode_by_numpy(detector).items():
        np.testing.assert_allclose(decoded[name], want, atol=1e-4)
    by_hand = np.fromfile(directory / "by_hand.bin", np.float32).reshape(-1, 6)
    np.testing.assert_allclose(decoded["boxes"], by_hand[:, :4], atol=1e-4)
    np.testing.assert_array_equal(json.loads((directory / "topK.json").read_text())["indices"], top_k_by_numpy(scores))


def run_ravel(frame: Array, detector: Array, scores: Array) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as directory:
        for name, array in {"frame": frame, "detector": detector, "scores": scores}.items():
            array.tofile(Path(directory, f"{name}.bin"))
        shutil.copytree(ROOT / "examples" / "recipes", directory, dirs_exist_ok=True)
        program = ROOT / "build" / "bench_pipelines"
        lines = subprocess.run([program, directory], check=True, stdout=subprocess.PIPE, text=True).stdout
        check_results(Path(directory), frame, detector, scores)
    return {name: figures for line in lines.splitlines() for name, figures in json.loads(line).items()}


def time_peers(frame: Array, detector: Array, scores: Array) -> dict[str, float]:
    planes, tensor = np.empty((3, SIDE, SIDE), np.float32), torch.from_numpy(scores)
    return {
        "OpenCV blobFromImage": median_ms(lambda: letterbox_by_blob(frame)),
        "OpenCV resize, NumPy": median_ms(lambda: letterbox_by_numpy(frame, planes)),
        "NumPy, NMSBoxes": median_ms(lambda: decode_by_numpy(detector)),
        "argpartition": median_ms(lambda: top_k_by_numpy(scores)),
        "torch.topk": median_ms(lambda: tensor.topk(K)),
    }


def main() -> int:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    frame = rng.integers(0, 256, (1080, 1920, 3), np.uint8)
    inputs = frame, detector_output(rng), rng.normal(size=50_000).astype(np.float32)
    runs, rounds = [], []
    for _ in range(ROUNDS):
        runs.append(run_ravel(*inputs))
        in_c = {name: figures["median_ms"] for name, figures in runs[-1].items() if "median_ms" in figures}
        rounds.append(in_c | time_peers(*inputs))
    ms = {name: min(each[name] for each in rounds) for name in rounds[0]}

    print(f"{'job':10} {'Ravel ms':>9}  {'peer':22} {'peer ms':>8} {'ratio':>6} {'target':>6}")
    for job, peer, target in TARGETS:
        print(f"{job:10} {ms[job]:9.3f}  {peer:22} {ms[peer]:8.3f} {ms[peer] / ms[job]:6.2f} {target:6}")
    quickest = min(runs, key=lambda run: run["frames"]["median_ms"])
    frames, memory = quickest["frames"], quickest["memory"]
    print(f"10,000 frames: median {frames['median_ms']:.3f} ms, 99th percentile {frames['p99_ms']:.3f} ms")
    print(f"held after 1,000 frames: {memory['warm_bytes']:,} bytes; at the end: {memory['final_bytes']:,} bytes")
    print(f"allocator calls in between: {memory['allocations_since_warm']}")
    missed = any(ms[peer] / ms[job] < target for job, peer, target in TARGETS)
    return int(missed or memory["final_bytes"] > 1.05 * memory["warm_bytes"])


if __name__ == "__main__":
    sys.exit(main())
