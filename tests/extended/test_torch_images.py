"""`resize` and `sample`, against PyTorch."""

import numpy as np
import pytest
import ravel
import torch
from torch.nn import functional

MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic", "area": "area"}


def cases(dtype):
    rng = np.random.default_rng(0)
    for i in range(60):
        height, width, *sizes = rng.integers(2, 120, 4).tolist()
        yield (rng.random((height, width, 1 + i % 4)) * 255.9).astype(dtype), sizes


def as_batch(x):
    return torch.from_numpy(x).permute(2, 0, 1)[None]


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    ("mode", "antialias", "corners"),
    [(mode, False, False) for mode in MODES]
    + [(mode, way, not way) for mode in ("linear", "cubic") for way in (False, True)],
)
def test_resize(mode, antialias, corners, dtype):
    for x, sizes in cases(dtype):
        batch = as_batch(x).float() if mode == "area" else as_batch(x)
        want = functional.interpolate(batch, sizes, None, MODES[mode], corners or None, antialias=antialias)
        got = ravel.resize(x, sizes, None, mode, "corners" if corners else "halfPixel", antialias, "torch")
        tolerance = 0 if mode == "nearest" else 1 if dtype == np.uint8 else 0.01
        np.testing.assert_allclose(np.asarray(got, float), want[0].permute(1, 2, 0), rtol=0, atol=tolerance)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(("border", "padding"), [("constant", "zeros"), ("edge", "border"), ("reflect", "reflection")])
def test_sample(mode, border, padding):
    for x, sizes in cases(np.float64):
        grid = np.random.default_rng(sizes).uniform(-2, 2, (*sizes, 2))
        want = functional.grid_sample(as_batch(x), torch.from_numpy(grid)[None], MODES[mode], padding, True)
        ys, xs = ((grid[..., 1 - axis] + 1) * (x.shape[axis] - 1) / 2 for axis in (0, 1))
        np.testing.assert_allclose(ravel.sample(x, ys, xs, mode, border), want[0].permute(1, 2, 0), atol=1e-8)
