"""Images to test with, and a way to run a program both through the byte kernels and as a graph."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from command import RAVEL


def noise(rng, shape, dtype):
    """Every edge is sharp, so that filters overshoot."""
    return (rng.random(shape) * (65535.99 if dtype == np.uint16 else 255.99)).astype(dtype)


def random_cases(seed, count, dtype, longest=90):
    """Images with no channel axis or 1 to 4 channels, each with another size."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        height, width, *sizes = rng.integers(1, 9 if i % 5 == 0 else longest, 4).tolist()
        yield noise(rng, (height, width, i % 5) if i % 5 else (height, width), dtype), sizes


def per_channel(f, x):
    return f(x) if x.ndim == 2 else np.stack([f(np.ascontiguousarray(x[..., c])) for c in range(x.shape[2])], -1)


def assert_near(got, want, dtype, levels=1, atol=2e-3):
    got = np.asarray(got)
    assert (got.dtype, got.shape) == (dtype, want.shape)
    np.testing.assert_allclose(got.astype(float), want, rtol=0, atol=atol if got.dtype.kind == "f" else levels)


def as_graph(program, **inputs):
    """RAVEL_FUSE=always leaves the kernels out."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key, value in inputs.items():
            np.save(folder / key, value)
        arguments = [f"{key}={key}.npy" for key in inputs]
        subprocess.run(
            [RAVEL, program, *arguments, "-o", "o.npy"], cwd=folder, env={"RAVEL_FUSE": "always"}, check=True
        )
        return np.load(folder / "o.npy")
