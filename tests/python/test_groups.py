"""scatter, groups and rolling windows, against NumPy and plain loops."""

import math
import warnings

import numpy as np
import pytest
import ravel
from numpy.lib.stride_tricks import sliding_window_view


@pytest.mark.parametrize("item", [(), (3,)])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint64"])
@pytest.mark.parametrize(("f", "ufunc"), [("add", np.add), ("min", np.minimum), ("max", np.maximum), ("null", None)])
def test_scatter_matches_numpy(f, ufunc, dtype, item):
    rng = np.random.default_rng(0)
    base, values = (rng.integers(0, 99, (n, *item)).astype(dtype) for n in (40, 2500))
    indices = rng.integers(-40, 40, 2500)
    got = ravel.eval(f"scatter(b, i, v, {f})", b=base, i=indices, v=values)
    if ufunc:
        ufunc.at(base, indices, values)
    else:
        base[indices] = values
    np.testing.assert_array_equal(got, base, strict=True)


def test_scatter_follows_the_rules_of_sum():
    terms = np.random.default_rng(0).random(300_000)
    assert ravel.scatter([0.0], np.zeros(terms.size, int), terms, ravel.add).tolist() == [math.fsum(terms)]
    assert ravel.scatter([0], [0] * 3, [2**63 - 1, 1, -2], ravel.add).tolist() == [2**63 - 2]
    assert ravel.scatter([0.0], [0, 0], [math.inf, 1], ravel.add).tolist() == [math.inf]
    assert ravel.scatter([1, 1], [[0, 1], [0, 0]], [2, 3], lambda old, new: old * 10 + new).tolist() == [1223, 13]


KEYS = {
    "few": lambda rng: rng.integers(-3, 3, 999).astype(np.int8),
    "one": lambda rng: np.full(999, 2**63 + 5, np.uint64),
    "distinct": lambda rng: rng.permutation(280_000) << 33,
    "floats": lambda rng: rng.choice(np.float32([np.nan, -np.nan, 0, -0.0, -1.5, np.inf]), 999),
    "strings": lambda rng: rng.integers(0, 300, 999).astype(str),
    "none": lambda rng: np.zeros(0),
}


@pytest.mark.parametrize("kind", KEYS)
def test_groups_match_numpy(kind):
    keys = KEYS[kind](np.random.default_rng(0))
    expected = np.unique(keys, return_inverse=True, return_counts=True)
    for got, want in zip(ravel.groups(keys).values(), expected, strict=True):
        np.testing.assert_array_equal(got.tolist(), want)
    rows = ravel.group_by(np.arange(keys.size), keys)["values"]
    np.testing.assert_array_equal(ravel.vectorize(rows), np.argsort(expected[1], kind="stable"))
    np.testing.assert_array_equal(ravel.lengths(rows), expected[2])


def test_keys_may_be_a_table_with_nulls():
    found = ravel.groups({"a": ["y", None, "x", "y", "y"], "b": [2, 1, 9, 1, 2]})
    assert {name: column.tolist() for name, column in found["keys"].items()} == {
        "a": ["x", "y", "y", None],
        "b": [9, 1, 2, 1],
    }
    assert found["inverse"].tolist() == [2, 3, 0, 1, 2]


@pytest.mark.parametrize("skipnan", [False, True])
@pytest.mark.parametrize("dtype", ["float64", "float32", "int16", "uint64"])
@pytest.mark.parametrize(
    ("shape", "axis", "size", "step"), [((8500,), 0, 33, 1), ((400, 3), 0, 40, 3), ((2, 300), 1, 64, 1)]
)
def test_rolling_summaries_match_numpy(shape, axis, size, step, dtype, skipnan):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 500, shape).astype(dtype)
    if x.dtype.kind == "f":
        x -= 250.5
        x.flat[[5, 200, 420]] = np.nan, 1e30, -np.inf
        x.flat[430:560] = np.nan
    copies = sliding_window_view(x.astype(float), size, axis)[(slice(None),) * axis + (slice(None, None, step),)]
    windows = f"windows(x, {size}, {step}, {axis})"
    along = list(ravel.eval(windows, x=x).shape).index(size)
    for name in "sum", "mean", "min", "max", "median":
        with warnings.catch_warnings(action="ignore"):
            expected = getattr(np, "nan" * skipnan + name)(copies, axis=-1)
        got = ravel.eval(f"{name}({windows}, axis={along}, skipnan=s)", x=x, s=skipnan)
        np.testing.assert_allclose(got, expected, rtol=1e-6 if dtype == "float32" else 1e-14)
        assert got.dtype == ravel.eval(f"{name}(x)", x=x).dtype


def test_rolling_quantiles_match_numpy():
    x = np.random.default_rng(0).normal(size=3000).round(1)
    fractions = [0, 0.13, 0.5, 0.99, 1]
    for size in 5, 6, 200:
        got = ravel.quantile(ravel.windows(x, size), fractions, 1)
        np.testing.assert_allclose(got, np.quantile(sliding_window_view(x, size), fractions, axis=1), atol=1e-15)


def test_a_rolling_sum_has_the_same_bits_planned_or_not():
    x = np.random.default_rng(0).normal(size=50_000)
    planned = ravel.eval("sum(windows(x * 3, 100), axis=1)", x=x)
    assert planned.tobytes() == ravel.sum(ravel.windows(x * 3, 100), axis=1).tobytes()
    with pytest.raises(OverflowError):
        ravel.sum(ravel.windows(np.full(99, 2**58), 40), axis=1)


def test_min_and_max_arrive_as_built_ins():
    assert ravel.eval("dtype(reduceAxis(x, f))", x=np.zeros((2, 0), "f4"), f=ravel.max) == "f32"


@pytest.mark.parametrize("length", [3, 100_000])
def test_scattered_sums_lose_nothing_to_rounding(length):
    keys, values = np.tile([0, 0, 2, 0, 2, 2, 1], 301), np.tile([1e17, 1.0, 3.0, -1e17, 1e18, -1e18, 0.5], 301)
    got = np.asarray(ravel.eval("scatter(zeros([n]), k, v, add)", n=length, k=keys, v=values))
    assert got[:3].tolist() == [math.fsum(values[keys == key]) for key in range(3)]
