"""Planning changes no value and no failure."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import ravel
from strategies import assert_same

SETTINGS = [
    {},
    {"RAVEL_THREADS": "3"},
    {"RAVEL_FUSE": "always", "RAVEL_THREADS": "1"},
    {"RAVEL_FUSE": "never"},
    {"RAVEL_ISA": "baseline", "RAVEL_THREADS": "2"},
    {"RAVEL_ISA": "avx2", "RAVEL_THREADS": "1"},
]
PROGRAMS = 400


@pytest.mark.parametrize("number", range(len(SETTINGS)), ids=map(str, SETTINGS))
def test_random_programs_give_what_their_statements_give_one_at_a_time(number):
    command = [sys.executable, Path(__file__).with_name("random_programs.py"), str(number * PROGRAMS), str(PROGRAMS)]
    done = subprocess.run(command, env=os.environ | SETTINGS[number], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr[-2000:]


def neighbours(x, axis):
    return x + np.roll(x, 1, axis) + np.roll(x, -1, axis)


# Rows this long are kept a few at a time, which the random programs are too small for.
LONG_ROWS = {
    "r = x + rotateAxis(x, 1, -2) + rotateAxis(x, -1, -2); r + rotateAxis(r, 1, -1) + rotateAxis(r, -1, -1)": (
        lambda x: neighbours(neighbours(x, -2), -1)
    ),
    "concat(x[..., 3:, ::-1], x[..., :3, :], axis=-2) * x": (
        lambda x: np.concatenate([x[..., 3:, ::-1], x[..., :3, :]], -2) * x
    ),
    "concat(x[..., :1, :] * 2, x[..., 1:, :], axis=-2) - concat(x[..., 5:], x[..., :5], axis=-1)": (
        lambda x: np.concatenate([x[..., :1, :] * 2, x[..., 1:, :]], -2) - np.roll(x, -5, -1)
    ),
    "d = x * x - x * 3 + 1; e = d - max(d, axis=-1, keepdims=true); e * e - min(e, axis=-1, keepdims=true)": (
        lambda x: (e := (d := x * x - x * 3 + 1) - d.max(-1, keepdims=True)) * e - e.min(-1, keepdims=True)
    ),
}


@pytest.mark.parametrize("program", LONG_ROWS)
@pytest.mark.parametrize("shape", [(41, 701), (3, 20, 2500), (19, 5, 512), (300, 1024)], ids=str)
@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_long_rows(program, shape, dtype):
    whole = np.random.default_rng(0).integers(-20, 20, shape).astype(dtype)
    unaligned = np.frombuffer(b"." + whole.tobytes(), dtype, offset=1).reshape(shape)
    for x in whole, whole[..., ::-1, :], whole[..., ::2], unaligned:
        assert_same(ravel.eval(program, x=x), LONG_ROWS[program](x))


@pytest.mark.parametrize("width", [9, 40])
def test_stencils_of_stencils_are_stored_though_no_input_is_as_large(width):
    step = f"x => sum(windows(x, {width}) / {width}, axis=-1)"
    smooth = ravel.compile(f"n => {{ f = {step}; return f(f(f(sin(arange(n))))) }}")
    assert "2. pass" in smooth.explain(2000)
    expected = np.sin(np.arange(2000))
    for _ in range(3):
        expected = np.convolve(expected, np.ones(width) / width, "valid")
    np.testing.assert_allclose(smooth(2000), expected, atol=1e-12)


@pytest.mark.parametrize("summary", ["max", "min", "sum", "argmax", "any"])
@pytest.mark.parametrize("shape", [(2, 9, 40), (1, 70, 700), (40, 33, 5)], ids=str)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_square_windows_share_their_totals(summary, shape, dtype):
    x = np.random.default_rng(0).integers(0, 99, shape).astype(dtype)
    for source, array in ("x", x), ("abs(x)", x), ("abs(x)[:, ::-1]", x[:, ::-1]):
        windows = np.lib.stride_tricks.sliding_window_view(array, (4, 3), (1, 2))
        for axis in -1, -2:
            got = np.asarray(
                ravel.eval(f"{summary}(windows(windows({source}, 4, axis=1), 3, axis=2), axis={axis})", x=x)
            )
            np.testing.assert_array_equal(got, getattr(windows, summary)(axis))
            assert got.flags.c_contiguous


def test_a_square_window_is_folded_along_the_rows_once():
    pool = ravel.compile("x => max(windows(windows(x, 5, axis=0), 5, axis=1), axis=[2, 3])")
    x = np.random.default_rng(0).random((300, 1000), np.float32)
    assert " from max" in pool.explain(x).splitlines()[1] and "keeps" in pool.explain(x)
    np.testing.assert_array_equal(pool(x), np.lib.stride_tricks.sliding_window_view(x, (5, 5)).max((2, 3)))


# Each takes the product `s` of q and k. Some can be cut into blocks of rows, and some cannot.
OF_PRODUCTS = [
    "matmul(softmax(s / 8), v)",
    "e = exp(s - max(s, axis=-1, keepdims=true)); matmul(e / sum(e, axis=-1, keepdims=true), v)",
    "matmul(arange(shape(s)[-2])[:, newaxis] >= arange(shape(s)[-1]) ? s : 0, v)",
    "matmul(softmax(s, axis=-2), v)",
    "matmul(s[..., ::-1, :] + s, v)",
    "matmul(s[..., ::-1] * matmul(q * 2, k), v)",
    "argmin(sum(q * q, axis=-1, keepdims=true) - 2 * s + sum(k * k, axis=-2, keepdims=true), axis=-1)",
    "mean(max(s, axis=-1) + sum(s > 0, axis=-1))",
    "max(s, axis=-2)",
    "best = max(s, axis=-1); sort(best)[..., :1] + min(s, axis=-1)",
    "s[..., 5:9, :]",
]


@pytest.mark.parametrize("source", OF_PRODUCTS)
@pytest.mark.parametrize("leading", [(1301,), (2, 1, 651), (17, 67)], ids=str)
def test_a_large_product_gives_the_same_bits_by_blocks(source, leading):
    numbers = np.random.default_rng(0)
    shapes = (*leading, 19), (*leading[:-1], 19, 1003), (*leading[:-1], 1003, 17)
    q, k, v = (numbers.standard_normal(shape, np.float32) for shape in shapes)
    whole = ravel.eval(source, s=ravel.matmul(q, k), q=q, k=k, v=v)
    assert_same(ravel.eval(f"s = matmul(q, k); {source}", q=q, k=k, v=v), np.asarray(whole))


def test_attention_never_stores_its_scores():
    attend = ravel.compile("(q, k, v) => matmul(softmax(matmul(q, transpose(k, 0, 2, 1)) / 8), v)")
    q, k, v = np.random.default_rng(0).standard_normal((3, 6, 450, 32), np.float32)
    assert "[1, 450, 450]" in attend.explain(q, k, v) and "[6, 450, 450]" not in attend.explain(q, k, v)
    powers = np.exp(q @ k.transpose(0, 2, 1) / 8)
    np.testing.assert_allclose(attend(q, k, v), powers / powers.sum(2, keepdims=True) @ v, atol=1e-5)


SUMMARIES = ["sum", "mean", "var", "std", "min", "max", "any", "all", "argmax", "size"]


@pytest.mark.parametrize("dtype", ["f32", "f64", "i32", "i64", "f16"])
@pytest.mark.parametrize("mask", ["d > 0", "d > 900", "d > mean(d)", "d != 0.5"])
def test_summaries_of_a_large_selection_have_the_bits_of_the_packed_one(dtype, mask):
    rng = np.random.default_rng(0)
    columns = (32 << 20) // 1001 // (int(dtype[1:]) // 8) + 2
    inputs = {"x": rng.random(1001) * 500, "y": rng.random(columns) * -1000 + 500}
    start = f"d = cast(outer(x, y, sub), '{dtype}');"
    d, chosen = (np.asarray(each) for each in ravel.eval(f"{start} {{d: d, m: {mask}}}", **inputs).values())
    packed = d[chosen]
    assert_same(ravel.eval(f"{start} d[{mask}] * 1", **inputs), ravel.eval("v * 1", v=packed))
    fields = "{" + ", ".join(f"{name}: {name}(v)" for name in SUMMARIES) + "}"
    want = ravel.eval(fields, v=packed)
    assert ravel.eval(f"{start} v = d[{mask}]; {fields}", **inputs) == want
    assert ravel.eval(f"v = booleanMask(d, m); {fields}", d=d, m=chosen) == want
    assert want["sum"] == pytest.approx(packed.sum(dtype=np.float64), rel=1e-6)
