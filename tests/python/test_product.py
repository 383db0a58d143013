"""Inner products, radixes and linear systems, against NumPy and Python's own integers."""

import functools

import numpy as np
import pytest
import ravel
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import DTYPES, INTEGERS, LAYOUTS, arrays, assert_same, laid_out, shapes

FOLDS = {"add": np.sum, "min": np.min, "max": np.max, "or": np.any, "and": np.all}
TERMS = {
    "mul": np.multiply,
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "and": np.logical_and,
    "or": np.logical_or,
    "(x, y) => x && y": np.logical_and,
    "(x, y) => abs(y - x)": lambda x, y: np.abs(x - y),
    "(x, y) => (x - y) ** 2": lambda x, y: (x - y) ** 2,
    "(x, y) => (x - y) * (x - y)": lambda x, y: (x - y) ** 2,
    "(x, y) => (x - y) * (y - x)": lambda x, y: -((x - y) ** 2),
    "(x, y) => x * 2 - y": lambda x, y: x * 2 - y,
}
BOOL_TERMS = ["eq", "ne", "lt", "and", "or", "(x, y) => x && y"]
PAIRS = st.sampled_from([(f, g) for f in FOLDS for g in TERMS if f not in ("or", "and") or g in BOOL_TERMS])
SIGNED_ARITHMETIC = [name for name in DTYPES if name != "u64"]


@st.composite
def operands(draw, dtype, values, max_size=20000):
    rows, depth, columns = draw(shapes(3, 3, min_side=1, max_size=max_size))
    first = draw(st.sampled_from(dtype))
    return draw(arrays(first, (rows, depth), values)), draw(
        arrays([first, first, *dtype[:4]], (depth, columns), values)
    )


def terms_of(a, b, g, dtype):
    with np.errstate(all="ignore"):
        return TERMS[g](a.astype(dtype)[:, :, None], b.astype(dtype))


@settings(max_examples=300)
@given(operands(SIGNED_ARITHMETIC, "small"), PAIRS)
def test_every_pair_on_every_dtype_and_layout(ab, pair):
    (a, b), (f, g) = ab, pair
    got = np.asarray(ravel.eval(f"inner(a, b, {f}, {g})", a=a, b=b))
    np.testing.assert_array_equal(got.astype(float), FOLDS[f](terms_of(a, b, g, float), axis=1))


@settings(max_examples=300)
@given(operands(DTYPES, "small", max_size=60), PAIRS, st.sampled_from(["null", "1", "cast(1, 'i64')", "0.5"]))
def test_the_dense_and_the_general_route_agree(ab, pair, init):
    (a, b), (f, g) = ab, pair
    outcomes = []
    for term in ("g", "(x, y) => [g(x, y)][0]"):
        try:
            outcomes.append(ravel.eval(f"g = {g}; inner(a, b, {f}, {term}, {init})", a=a, b=b))
        except OverflowError:
            outcomes.append(ravel.eval("-1"))
    assert_same(*outcomes)


@given(
    st.sampled_from(["f32", "f64"]).flatmap(lambda dtype: st.tuples(st.just(dtype), shapes(3, 3, 1))), st.data(), PAIRS
)
def test_nan_and_infinity_reach_a_minimum_or_maximum(setting, data, pair):
    (dtype, (rows, depth, columns)), f, g = setting, data.draw(st.sampled_from(["min", "max"])), pair[1]
    a, b = data.draw(arrays(dtype, (rows, depth))), data.draw(arrays(dtype, (depth, columns)))
    want = FOLDS[f](terms_of(a, b, g, a.dtype), axis=1)
    assert_same(ravel.eval(f"inner(a, b, {f}, {g})", a=a, b=b), want, rtol=1e-6)


@settings(max_examples=300)
@given(
    st.data(), st.sampled_from(INTEGERS), shapes(3, 3, 1, 200), st.sampled_from(["mul", "add", "(x, y) => abs(y - x)"])
)
def test_an_integer_sum_is_exact_or_an_error(data, dtype, sizes, g):
    a, b = data.draw(arrays(dtype, sizes[:2])), data.draw(arrays(dtype, sizes[1:]))
    a, b = (x >> data.draw(st.integers(0, 8 * x.itemsize - 1)) for x in (a, b))
    limits = np.iinfo({"u64": np.uint64, "i64": np.int64, "u32": np.int64}.get(dtype, np.int32))
    terms = terms_of(a, b, g, object)
    steps = [terms, terms.sum(axis=1), b.astype(object) - a.astype(object)[:, :, None] if "abs" in g else terms]
    if all(limits.min <= step.min() and step.max() <= limits.max for step in steps):
        assert_same(ravel.eval(f"inner(a, b, add, {g})", a=a, b=b), terms.sum(axis=1).astype(limits.dtype))
    else:
        with pytest.raises(OverflowError):
            ravel.eval(f"inner(a, b, add, {g})", a=a, b=b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.int64])
@pytest.mark.parametrize(
    "sizes", [(1100, 270, 20), (50, 530, 300), (1, 9000, 70), (9000, 3, 1), (3, 70, 9000), (300, 5000, 2)]
)
def test_products_that_span_several_blocks(dtype, sizes):
    rng = np.random.default_rng(1)
    a, b = rng.integers(-9, 10, sizes[:2]).astype(dtype), rng.integers(-9, 10, sizes[1:]).astype(dtype)
    want = (a.astype(float) @ b.astype(float)).astype(np.int32 if dtype == np.int8 else dtype)
    for layout in ("contiguous", "transposed", "unaligned"):
        assert_same(ravel.eval("matmul(a, b)", a=laid_out(a, layout), b=laid_out(b, layout)), want)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize("shape", [(5, 40), (33, 300), (301, 70), (1100, 33)])
def test_a_matrix_against_its_own_transpose(dtype, shape):
    a = np.random.default_rng(1).integers(-9, 10, shape).astype(dtype)
    for layout in ("contiguous", "transposed"):
        for pair in ("add, mul", "min, add", "add, (x, y) => abs(x - y)"):
            got, want = (
                ravel.eval(f"inner(a, {b}, {pair})", a=laid_out(a, layout), b=a.T.copy()) for b in ("T(a)", "b")
            )
            assert_same(got, np.asarray(want))


@pytest.mark.parametrize("sizes", [(70, 100, 90), (2, 700, 500), (3, 300000, 1), (50000, 3, 3)])
def test_a_lambda_with_no_kernel_spans_several_slabs(sizes):
    rng, g = np.random.default_rng(1), "(x, y) => x * 2 - y"
    a, b = rng.integers(-9, 10, sizes[:2]), rng.integers(-9, 10, sizes[1:])
    assert_same(ravel.eval(f"inner(a, b, add, {g})", a=a, b=b), terms_of(a, b, g, np.int64).sum(axis=1))


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64])
def test_a_view_of_high_rank_is_read_in_place(dtype):
    x, weights = np.random.default_rng(1).integers(0, 9, (3, 2, 90)).astype(dtype), np.arange(10).reshape(5, 2)
    windows = np.lib.stride_tricks.sliding_window_view(x, 5, axis=-1)
    for g in ("mul", "(x, y) => x * (y + 0)"):
        got = ravel.eval(f"inner(windows(x, 5), weights, add, {g})", x=x, weights=weights.astype(dtype))
        np.testing.assert_array_equal(got, windows @ weights)


def test_weak_operands_take_the_type_that_they_meet():
    x = np.float32([[1, 2], [3, 4]])
    assert_same(ravel.eval("inner(x, [0.5, 2], add, mul)", x=x), x @ np.float32([0.5, 2]))
    assert_same(ravel.eval("inner(x / 10, [0.1, 0.2], add, eq)", x=x), np.int64([2, 0]))
    assert_same(ravel.eval("matmul(x, [1000, 1])", x=x.astype(np.uint8)), np.int32([1002, 3004]))
    with pytest.raises(OverflowError):
        ravel.eval("inner(x, [[300, 1], [1, 1]], max, min)", x=x.astype(np.uint8))


@given(st.data(), shapes(max_rank=2, max_size=12), shapes(max_rank=2, max_size=12), st.integers(0, 5))
def test_inner_keeps_the_other_axes(data, front, back, depth):
    a, b = data.draw(arrays("i64", (*front, depth), "small")), data.draw(arrays("i64", (depth, *back), "small"))
    for g in ("mul", "(x, y) => [x * y][0]"):
        assert_same(ravel.eval(f"inner(a, b, add, {g})", a=a, b=b), np.tensordot(a, b, 1))


@given(st.data(), shapes(max_rank=2, max_size=12), shapes(3, 3, max_size=600), st.sampled_from(["f32", "f64", "i64"]))
def test_matmul_broadcasts_like_numpy(data, batch, sizes, dtype):
    def operand(matrix):
        lead = [data.draw(st.sampled_from([n, 1])) for n in batch[data.draw(st.integers(0, 1)) :]]
        return data.draw(arrays(dtype, data.draw(st.sampled_from([(*lead, *matrix)] * 3 + [sizes[1:2]])), "small"))

    a, b = operand(sizes[:2]), operand(sizes[1:])
    if dtype == "i64":
        a = a * data.draw(st.sampled_from([1, 2**46 + 1]))
    assert_same(ravel.eval("matmul(a, b)", a=a, b=b), a @ b)


@given(st.lists(st.integers(-9, 60), max_size=5), arrays("i64", shapes(max_rank=2, max_size=1500), "moderate"))
def test_encode_and_decode(radix, values):
    digits, left = np.zeros((len(radix), *values.shape), np.int64), values
    for i, base in reversed(list(enumerate(radix))):
        left, digits[i] = np.divmod(left, base) if base else (0 * left, left)
    weights = np.int64([np.prod(radix[i + 1 :]) for i in range(len(radix))])
    assert_same(ravel.eval("encode(radix, values)", radix=radix, values=values), digits)
    assert_same(ravel.eval("decode(radix, digits)", radix=radix, digits=digits), np.tensordot(weights, digits, 1))


@given(
    st.sampled_from([1, 2, 3, 8, 9, 17, 33, 70, 150]),
    st.sampled_from([0, 0, 1, 40]),
    st.sampled_from([(), (1,), (3,), (21,), (0,)]),
    st.sampled_from(LAYOUTS[:4]),
    st.sampled_from([np.float32, np.float64]),
)
def test_systems_match_lapack(columns, extra_rows, sides, layout, dtype):
    rng = np.random.default_rng(columns)
    m = laid_out(rng.normal(size=(columns + extra_rows, columns)).astype(dtype), layout)
    b = rng.normal(size=(len(m), *sides)).astype(dtype)
    inverse, tolerance = np.linalg.pinv(m.astype(float)), 1e-5 if dtype == np.float32 else 1e-9
    assert_same(ravel.eval("invertMatrix(m)", m=m), inverse.astype(dtype), tolerance, tolerance)
    assert_same(ravel.eval("solveMatrix(m, b)", m=m, b=b), (inverse @ b).astype(dtype), tolerance, tolerance)


def test_leading_axes_of_a_system_are_a_batch():
    rng = np.random.default_rng(1)
    m, b = rng.normal(size=(5, 1, 3, 3)), rng.normal(size=(2, 3, 4))
    assert_same(ravel.eval("invertMatrix(m)", m=m), np.linalg.inv(m), 1e-9)
    assert_same(ravel.eval("solveMatrix(m, b)", m=m, b=b), np.linalg.solve(m, b), 1e-9)
    assert_same(ravel.eval("solveMatrix(m, b)", m=m, b=b[0, :, 0]), np.linalg.solve(m, b[0, :, 0]), 1e-9)


@pytest.mark.parametrize("rows", [12, 13, 5000])
def test_a_repeated_column_is_singular(rows):
    m = np.random.default_rng(rows).normal(size=(rows, 12))
    m[:, 10] = m[:, 2]
    with pytest.raises(ValueError, match="singular"):
        ravel.eval("invertMatrix(m)", m=m)


@pytest.mark.parametrize(("dtype", "spread"), [(np.float32, 6), (np.float64, 60)])
def test_units_do_not_make_a_matrix_singular(dtype, spread):
    rng = np.random.default_rng(0)
    for size in [2, 3, 8, 40] * 10:
        plain = rng.normal(size=(size, size)) + 3 * np.sqrt(size) * np.eye(size)
        rows, columns = 10 ** rng.uniform(-spread, spread, (2, size))
        inverse = np.asarray(ravel.invert_matrix((rows[:, None] * plain * columns).astype(dtype)))
        np.testing.assert_allclose(columns[:, None] * inverse * rows, np.linalg.inv(plain), atol=1e-5)

        tall, b = rng.normal(size=(5 * size, size)), rng.normal(size=5 * size)
        fit = np.asarray(ravel.solve_matrix((tall * columns).astype(dtype), b.astype(dtype)))
        np.testing.assert_allclose(fit * columns, np.linalg.lstsq(tall, b)[0], atol=1e-5)


def test_homographies_in_f32_are_inverted():
    rng = np.random.default_rng(1)
    spread = np.array([[0.2, 0.2, 3000], [0.2, 0.2, 3000], [1e-5, 1e-5, 0]])
    h = (np.eye(3) + spread * rng.uniform(-1, 1, (200, 3, 3))).astype(np.float32)
    np.testing.assert_allclose(ravel.invert_matrix(h), np.linalg.inv(h.astype(np.float64)), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(33, 47), (300, 1100), (9, 4099), (4100, 40)])
def test_weights_at_any_address(dtype, shape):
    rng = np.random.default_rng(2)
    weights = rng.integers(-9, 9, shape).astype(dtype)
    unaligned = np.frombuffer(b"." + weights.tobytes(), dtype, offset=1).reshape(shape)
    for w in (weights, unaligned, unaligned.T, unaligned[::-1, 1:]):
        for rows in (1, 3, 20):
            x = rng.integers(-9, 9, (rows, len(w))).astype(np.float32)
            want = x.astype(float) @ w.astype(float)
            np.testing.assert_array_equal(ravel.matmul(x, w), want)
            np.testing.assert_array_equal(ravel.matmul(w.T, x.T), want.T)


@pytest.mark.parametrize("dtypes", [("i1", "i1"), ("u1", "i1"), ("i1", "u1"), ("u1", "u1"), ("i2", "?")])
@pytest.mark.parametrize(
    "sizes", [(101, 700, 531), (1, 9000, 37), (5, 130, 300), (40, 600, 3), (9, 16, 9), (12, 200, 90)]
)
def test_products_of_bytes_are_exact(dtypes, sizes):
    rng = np.random.default_rng(0)
    a = rng.integers(-128, 128, sizes[:2]).astype(dtypes[0])
    b = rng.integers(-128, 128, sizes[1:]).astype(dtypes[1])
    want = a.astype(float) @ b.astype(float)
    for left, right in (a, b), (a, np.asfortranarray(b)), (np.asfortranarray(a), b.repeat(2, 1)[:, ::2]):
        np.testing.assert_array_equal(np.asarray(ravel.matmul(left, right)), want)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_points_times_a_vector_have_the_bits_of_their_terms_in_order(channels):
    rng = np.random.default_rng(1)
    points, weights = rng.normal(size=(5001, channels)), -rng.random(channels)
    points[7] = 0
    want = functools.reduce(np.add, (points * weights).T)
    for layout in points, np.asfortranarray(points):
        assert np.asarray(ravel.matmul(layout, weights)).tobytes() == want.tobytes()
