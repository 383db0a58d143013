"""`resize` with `like`, against the library that it names. PyTorch itself has its turn in tests/extended."""

import ctypes
import itertools
import math
import re
import subprocess

import cv2
import numpy as np
import pytest
import ravel
from command import RAVEL
from pictures import as_graph, assert_near, noise, per_channel, random_cases
from PIL import Image

PILLOW = {"nearest": 0, "lanczos": 1, "linear": 2, "cubic": 3, "area": 4}
OPENCV = {"nearest": 0, "linear": 1, "cubic": 2, "area": 3, "lanczos": 4}
DTYPES = [np.uint8, np.uint16, np.float32]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mode", PILLOW)
def test_like_pillow(mode, dtype):
    for x, sizes in random_cases(1, 60, dtype, 150):
        want = per_channel(lambda p, s=sizes: np.asarray(Image.fromarray(p).resize(s[::-1], PILLOW[mode])), x)
        got = ravel.resize(x, sizes, mode=mode, like="pillow")
        assert_near(got, want, dtype, levels=int(dtype == np.uint16 and mode != "nearest"))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mode", OPENCV)
def test_like_opencv(mode, dtype):
    for x, sizes in random_cases(2, 60, dtype):
        want = cv2.resize(x, sizes[::-1], interpolation=OPENCV[mode]).reshape(*sizes, *x.shape[2:])
        got = ravel.resize(x, sizes, mode=mode, like="opencv")
        assert_near(got, want, dtype, levels=int(mode != "nearest"), atol=5e-3)


def torch_weights(mode, length, size, antialias):
    """The matrix by which PyTorch's interpolate resizes one axis."""
    scale, weights = length / size, np.zeros((size, length))
    for i in range(size):
        if mode == "nearest":
            weights[i, min(int(np.float32(i) * np.float32(scale)), length - 1)] = 1
        elif mode == "area":
            weights[i, i * length // size : math.ceil((i + 1) * length / size)] = 1
        else:
            a, widening = (-0.5, max(scale, 1)) if antialias else (-0.75, 1)
            for k in range(length) if antialias else range(-3, length + 3):
                d = abs(k + 0.5 - (i + 0.5) * scale) / widening
                cubic = (a + 2) * d**3 - (a + 3) * d**2 + 1 if d < 1 else a * (d**3 - 5 * d**2 + 8 * d - 4) * (d < 2)
                weights[i, min(max(k, 0), length - 1)] += cubic if mode == "cubic" else max(1 - d, 0)
    return weights / weights.sum(1, keepdims=True)


@pytest.mark.parametrize("sizes", [(5, 7), (30, 41), (9, 40)], ids=str)
@pytest.mark.parametrize(
    ("mode", "antialias"), [("nearest", False), ("area", False), *itertools.product(["linear", "cubic"], [False, True])]
)
def test_resizing_by_pytorchs_rules(sizes, mode, antialias):
    x = np.random.default_rng(0).integers(80, 170, (18, 23)).astype(np.uint8)
    down, across = (torch_weights(mode, length, size, antialias) for length, size in zip(x.shape, sizes, strict=True))
    for dtype, tolerance in (np.float32, 1e-3), (np.uint8, 1.2):
        got = ravel.resize(x.astype(dtype), sizes, mode=mode, antialias=antialias, like="torch")
        np.testing.assert_allclose(got, down @ x @ across.T, atol=tolerance)


@pytest.mark.parametrize("sizes", [[48, 100], [192, 400], [61, 77], [97, 333], [13, 200], [96, 9]])
@pytest.mark.parametrize("options", ["", ", mode='nearest'", ", mode='cubic', like='torch'", ", like='pillow'"])
def test_the_graph_gives_the_bits_of_the_kernels(sizes, options):
    x = noise(np.random.default_rng(3), (96, 205, 3), np.uint8)
    program = f"resize(x[:, 5:], {sizes}{options})"
    np.testing.assert_array_equal(as_graph(program, x=x), ravel.eval(program, x=x))


@pytest.mark.parametrize("matrix", ["bt601", "bt709", "bt2020"])
@pytest.mark.parametrize("width", [2, 130, 2201])
def test_colour_matrices(matrix, width):
    red, blue = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    encode = np.array([luma * 219, ([0, 0, 1] - luma) / (1 - blue) * 112, ([1, 0, 0] - luma) / (1 - red) * 112]) / 255
    x = noise(np.random.default_rng(4), (3, 5, width), np.uint8)
    full = np.stack([x[0], *x[1:, ::2, ::2].repeat(2, 1).repeat(2, 2)[:, :5, :width]], -1)
    program = f"yuvToRgb(x[0], x[1, ::2, ::2], x[2, ::2, ::2], matrix='{matrix}')"
    got = ravel.eval(program, x=x)
    assert_near(got, ((full - [16, 128, 128]) @ np.linalg.inv(encode).T).clip(0, 255), np.uint8, levels=0.5002)
    np.testing.assert_array_equal(as_graph(program, x=x), got)


@pytest.mark.parametrize("chroma", ["f[240:, ::2], f[240:, 1::2]", "f[240:, 1::2], f[240:, ::2]", "f[120:], f[:240]"])
@pytest.mark.parametrize("crop", ["[:, 30:300]", "[7:200, 31:]", "[::2, 5:44, ::-1]", ""])
def test_a_frame_resizes_alike_whether_or_not_it_is_stored(chroma, crop):
    frame = noise(np.random.default_rng(5), (360, 400), np.uint8)
    convert = f"yuvToRgb(f[:240], {chroma})"
    got = ravel.eval(f"resize({convert}{crop}, [23, 31])", f=frame)
    np.testing.assert_array_equal(got, ravel.eval(f"resize(x{crop}, [23, 31])", x=ravel.eval(convert, f=frame)))
    np.testing.assert_array_equal(got, as_graph(f"resize({convert}{crop}, [23, 31])", f=frame))


@pytest.mark.parametrize("mode", ["linear", "cubic", "area", "lanczos"])
def test_a_nan_spoils_only_its_neighbours(mode):
    x = np.ones(300, np.float32)
    x[150] = np.nan
    got = np.asarray(ravel.resize(x, [70], axes=[0], mode=mode, antialias=True))
    assert np.isnan(got[35])
    np.testing.assert_allclose(np.delete(got, range(32, 39)), 1, rtol=1e-6)


@pytest.mark.parametrize("sizes", [[131, 300], [20, 33], [20, 301], [131, 33]])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("mode", "dtype"), [("linear", "f4"), ("nearest", "f4"), ("cubic", "u1"), ("lanczos", "f2")])
def test_the_graph_gives_the_bits_of_the_float_kernels(mode, dtype, sizes, channels):
    x = noise(np.random.default_rng(6), (2, 47, 90, channels), dtype)
    x[0, 5, 5] = 0 if dtype == "u1" else np.inf
    program = f"resize(x, {sizes}, [1, 2], '{mode}', 'asymmetric')"
    np.testing.assert_array_equal(as_graph(program, x=x), ravel.eval(program, x=x))


@pytest.mark.parametrize(
    "program",
    [
        "resize(x, [17, 40]) / 255",
        "resize(x[2:], [9, 11], mode='cubic', like='pillow')",
        "resize(yuvToRgb(x[..., 0], x[::2, ::2, 1], x[::2, ::2, 2]), [7, 9])",
        "warp(x, m, [20, 25], value=[1, 2, 3])",
        "correlate(x, m, border='reflect')",
        "quantize(x, m[0, 0], 3, 'i8')",
    ],
)
def test_standalone_c_gives_the_same_bits(program, tmp_path):
    x, m = noise(np.random.default_rng(7), (30, 44, 3), np.uint8), np.array([[0.9, 0.3, -4], [-0.3, 0.8, 9]])
    subprocess.run([RAVEL, "compile", program, "x=u8[30,44,3]", "m=f64[2,3]", "-o", "f.c"], cwd=tmp_path, check=True)
    subprocess.run(["cc", "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"], cwd=tmp_path, check=True)
    want = np.asarray(ravel.eval(program, x=x, m=m))
    got, work = np.zeros(want.shape, want.dtype), np.zeros(1 << 16)
    f = ctypes.CDLL(str(tmp_path / "f.so")).f
    f.restype = ctypes.c_char_p
    assert f(x.ctypes, m.ctypes, got.ctypes, work.ctypes) is None
    np.testing.assert_array_equal(got, want)
    m[:] = 0
    if program.startswith(("warp", "quantize")):
        assert re.search(b"singular|scale is zero", f(x.ctypes, m.ctypes, got.ctypes, work.ctypes))
