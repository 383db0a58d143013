"""Operands and options that take a function off its usual path, against NumPy or a plain loop."""

import itertools

import numpy as np
import pytest
import ravel
from strategies import assert_same

STEPS = {
    "a * a - b": lambda a, b: a * a - b,
    "a * b - 1": lambda a, b: a * b - 1,
    "sqrt(a * a + b * b)": lambda a, b: np.sqrt(a * a + b * b),
    "a == b ? 0.5 : b": lambda a, b: 0.5 if a == b else b,
    "a != b ? b : -a": lambda a, b: b if a != b else -a,
    "xor(a > 0, b > 0) ? b : a": lambda a, b: b if (a > 0) != (b > 0) else a,
}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_recurrences_take_each_step_in_order(step, dtype):
    x = np.random.default_rng(0).choice([0, 0.25, 0.5, -0.125], 900).astype(dtype)
    expected = np.array(list(itertools.accumulate(x, lambda a, b: dtype(STEPS[step](a, b)))))
    assert_same(ravel.eval(f"scanAxis(x, (a, b) => {step})", x=x), expected)


PAIRS = {
    "or, xor": (np.logical_or, np.logical_xor),
    "and, or": (np.logical_and, np.logical_or),
    "xor, and": (np.logical_xor, np.logical_and),
    "add, xor": (np.add, np.logical_xor),
    "min, max": (np.minimum, np.maximum),
    "add, (x, y) => abs(x + y)": (np.add, lambda x, y: abs(x + y)),
    "add, (x, y) => abs(x - 1)": (np.add, lambda x, y: abs(x - 1) + 0 * y),
    "add, (x, y) => abs(1 - y)": (np.add, lambda x, y: abs(1 - y) + 0 * x),
    "add, (x, y) => (x - y) * (x + y)": (np.add, lambda x, y: (x - y) * (x + y)),
    "add, (x, y) => x": (np.add, lambda x, y: x + 0 * y),
}


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("dtypes", [("?", "i4"), ("i4", "i4"), ("f4", "f4"), ("f8", "?")], ids="-".join)
def test_products_that_only_resemble_a_kernels(pair, dtypes):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, shape).astype(dtype) for shape, dtype in zip([(23, 5), (5, 37)], dtypes, strict=True))
    fold, term = PAIRS[pair]
    expected = fold.reduce(term(a[:, :, None].astype(float), b[None].astype(float)), axis=1)
    np.testing.assert_array_equal(ravel.eval(f"inner(a, b, {pair})", a=a, b=b), expected)


@pytest.mark.parametrize("order", [None, 1, -1, 2, -2, np.inf, -np.inf, "nuc"])
def test_norms_of_complex_and_empty_matrices(order):
    empty = np.zeros((0, 3))
    if order in (None, 1, np.inf):
        assert ravel.norm(empty, order).tolist() == 0
    z = np.array([[1 + 2j, 3], [-1j, 2 - 1j]])
    if order in (2, -2, "nuc"):
        with pytest.raises(TypeError, match="real numbers"):
            ravel.norm(z, order)
    else:
        assert ravel.norm(z, order).tolist() == pytest.approx(np.linalg.norm(z, order))


def test_a_norm_of_fractional_order():
    x = np.random.default_rng(0).normal(size=(4, 300))
    assert_same(ravel.norm(x, 2.5, axis=1), np.linalg.norm(x, 2.5, axis=1), rtol=1e-12)


def test_interpolation_beside_infinities():
    for fp in itertools.product([np.inf, -np.inf, 1.0], repeat=2):
        assert_same(ravel.interp([0, 0.5, 2], [0, 2], fp), np.interp([0, 0.5, 2], [0, 2], fp))


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_scattered_sums_reach_the_least_integer_and_no_further(dtype):
    least = np.iinfo(dtype).min
    base, indices = np.array([-1, 5], dtype), np.array([0, 1, 0], np.uint64)
    values = np.array([least, -9, 1], dtype)
    assert_same(ravel.scatter(base, indices, values, ravel.add), np.array([least, -4], dtype))
    with pytest.raises(OverflowError):
        ravel.scatter(base, indices[:2], values[:2], ravel.add)


@pytest.mark.parametrize("scale", [-(2**62), -3, 2**62])
def test_rolling_means_of_integers_whose_sums_pass_64_bits(scale):
    x = [scale + i % 7 for i in range(400)]
    expected = [sum(x[i : i + 40]) / 40 for i in range(361)]
    assert_same(ravel.eval("mean(windows(x, 40), axis=1)", x=np.array(x)), expected, rtol=1e-15)


def test_a_rolling_sum_overflows_only_in_the_windows_that_are_taken():
    x = np.zeros(400, np.int64)
    x[[1, 40]] = 2**62
    expected = [sum(x[i : i + 40].tolist()) for i in range(0, 361, 2)]
    assert ravel.eval("sum(windows(x, 40, 2), axis=1)", x=x).tolist() == expected
    with pytest.raises(OverflowError):
        ravel.eval("sum(windows(x, 40), axis=1)", x=x)


@pytest.mark.parametrize("bits", [1, 12, 24, 40])
def test_argsort_of_keys_that_differ_in_few_of_their_bits(bits):
    rng = np.random.default_rng(0)
    for x in rng.integers(0, 2**bits, 70_000), rng.integers(0, 2, 70_000) * 2**62 + rng.integers(0, 2**bits, 70_000):
        assert_same(ravel.argsort(x), np.argsort(x, kind="stable"))


@pytest.mark.parametrize("size", [6, 80])
def test_singular_values_of_a_graded_matrix(size):
    m = np.random.default_rng(0).normal(size=(size, size)) * np.logspace(0, -300, size)
    np.testing.assert_allclose(ravel.svdvals(m), np.linalg.svd(m, compute_uv=False), atol=1e-13)
    np.testing.assert_allclose(ravel.eigvalsh(m.T @ m), np.linalg.eigvalsh(m.T @ m), atol=1e-12)


def test_complex_numbers_in_lists_and_large_assignments():
    z = np.arange(3000).reshape(1000, 3) * (1 + 2j)
    expected = z * 2
    expected[z.real > 50] = 1j
    np.testing.assert_array_equal(ravel.eval("w = z * 2; w[real(z) > 50] = complex(0, 1); w", z=z), expected)
    for power in 100, -1000, "cast(1, 'f64') + zeros([300])":
        got = ravel.eval(f"complex(0.6, 0.8) ** ({power})")
        np.testing.assert_allclose(got, (0.6 + 0.8j) ** np.asarray(ravel.eval(str(power))), rtol=1e-12)
    items = ravel.eval("mapDeep(i => i < 2 ? complex(i, 1) : 'end', 1, arange(3))").tolist()
    assert items == [1j, 1 + 1j, "end"]


ASSIGNMENTS = [
    "z[:200] = y[:200] + 1; z[:, 100:] = y[:, 100:] - 1",
    "z[:, ::2] = y[:, ::2] + 1; z[100:] = y[100:] - 1",
    "z[newaxis, 1:] = y[1:] + 1",
]


@pytest.mark.parametrize("assignments", ASSIGNMENTS)
def test_large_assignments_along_two_axes(assignments):
    x, y = np.random.default_rng(0).integers(0, 99, (2, 400, 300))
    scope = {"z": x * 2, "y": y, "newaxis": None}
    exec(assignments, scope)
    assert_same(ravel.eval(f"z = x * 2; {assignments}; z", x=x, y=y), scope["z"])


def test_more_pieces_than_one_node_joins():
    x = np.arange(300.0)
    terms = [f"x + {i}" for i in range(70)]
    assert_same(ravel.eval(f"concat({', '.join(terms)})", x=x), np.concatenate([x + i for i in range(70)]))


@pytest.mark.parametrize("radix", ["7", "[7]", "[24, 60, 60]"])
def test_encoding_values_that_are_yet_to_be_computed(radix):
    x = np.arange(1000) * 97
    bases = np.asarray(ravel.eval(radix))
    expected = np.array(np.unravel_index((x + 1) % bases.prod(), bases.ravel())).reshape(*bases.shape, -1)
    assert_same(ravel.eval(f"encode({radix}, x + 1)", x=x), expected)


def test_a_long_filter_on_many_axes_and_on_a_nan():
    rng = np.random.default_rng(0)
    x, k = rng.normal(size=700), rng.normal(size=130)
    x[300] = np.nan
    for rank in 1, 30:
        got = ravel.correlate(x.reshape(*[1] * (rank - 1), -1), k, [rank - 1])
        np.testing.assert_allclose(np.ravel(got), np.correlate(x, k), atol=1e-10)
