"""Folds, scans, summaries and softmax, against NumPy and plain Python."""

import functools
import itertools
import math

import numpy as np
import pytest
import ravel
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import (
    DTYPES,
    FLOATS,
    INTEGERS,
    NUMPY,
    arrays,
    arrays_with_axis,
    assert_same,
    laid_out,
    name_of,
    ragged,
    random_array,
    shapes,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def is_float(x):
    return name_of(x.dtype) in FLOATS


def total_type(x):
    if is_float(x):
        return np.float64 if x.dtype == np.float64 else np.float32
    return np.uint64 if x.dtype == np.uint64 else np.int64


def real_type(x):
    return total_type(x) if is_float(x) else np.float64


def exactly(x):
    """Python's unbounded integers, or f64."""
    return x.astype(np.float64) if is_float(x) else x.astype(total_type(x)).astype(object)


def check_total(program, x, want, **inputs):
    """The result is `want` in the dtype of a total, or an overflow error if that cannot hold it."""
    want = np.asarray(want, np.float64 if is_float(x) else object)
    if not is_float(x):
        limits = np.iinfo(total_type(x))
        if not all(limits.min <= total <= limits.max for total in want.flat):
            with pytest.raises(OverflowError):
                ravel.eval(program, x=x, **inputs)
            return
    tolerance = 1e-13 if x.dtype == np.float64 else 2e-7
    assert_same(ravel.eval(program, x=x, **inputs), want.astype(total_type(x)), rtol=tolerance, atol=1e-9)


@st.composite
def summarised(draw, dtype=DTYPES, values="edges", min_side=0, several=True):
    """An array, and the `axis` and `keepdims` of a summary."""
    x = draw(arrays(dtype, shapes(min_side=min_side, max_size=20000), values))
    axes = tuple(draw(st.permutations(range(x.ndim))))[: draw(st.integers(1, 3)) if several else 1]
    axis = None if not axes or draw(st.integers(0, 4)) == 0 else axes if len(axes) > 1 else axes[0]
    return x, {"axis": axis, "keepdims": draw(st.booleans())}


def call(name, options, skipnan=False):
    axis = list(options["axis"]) if isinstance(options["axis"], tuple) else options["axis"]
    return f"{name}(x, axis={axis}, keepdims={options['keepdims']}, skipnan={skipnan})".lower().replace("none", "null")


@given(summarised(INTEGERS + ["bool"]) | summarised(FLOATS, "moderate"))
def test_sum(case):
    x, options = case
    check_total(call("sum", options), x, np.sum(exactly(x), **options))


@given(summarised(values="small"))
def test_prod(case):
    x, options = case
    assume(x.size < 300)
    check_total(call("prod", options), x, np.prod(exactly(x), **options))


@given(summarised(values="moderate", min_side=1), st.sampled_from(["mean", "std"]))
def test_moments(case, name):
    x, options = case
    want = getattr(np, name)(x.astype(np.float64), **options).astype(real_type(x))
    assert_same(
        ravel.eval(call(name, options), x=x), want, rtol=1e-12 if want.dtype == np.float64 else 2e-7, atol=1e-12
    )


@given(summarised(INTEGERS, min_side=1))
def test_mean_of_large_integers(case):
    x, options = case
    totals = np.asarray(np.sum(exactly(x), **options), object)
    want = np.asarray(totals / (x.size // totals.size), np.float64)
    assert_same(ravel.eval(call("mean", options), x=x), want, rtol=1e-15)


@given(summarised(min_side=1), st.sampled_from(["min", "max", "any", "all"]))
def test_extremes_and_truth(case, name):
    x, options = case
    want = getattr(np, name)(x.astype(np.float64) if is_float(x) else x, **options)
    assert_same(ravel.eval(call(name, options), x=x), want.astype(x.dtype) if name[0] == "m" else want)


@given(summarised(min_side=1, several=False), st.sampled_from(["argmin", "argmax"]))
def test_positions(case, name):
    x, options = case
    assert_same(
        ravel.eval(call(name, options), x=x), getattr(np, name)(x.astype(np.float64) if is_float(x) else x, **options)
    )


@given(
    summarised(FLOATS, "moderate", 1, False), st.sampled_from(["sum", "mean", "std", "min", "max", "argmin", "argmax"])
)
def test_skipnan(case, name):
    x, options = case
    x = np.where(x.astype(np.float64) > 40, np.array(np.nan, x.dtype), x)
    try:
        want = getattr(np, "nan" + name)(x.astype(np.float64), **options)
    except ValueError:
        with pytest.raises(ValueError, match="skipnan"):
            ravel.eval(call(name, options, True), x=x)
        return
    dtype = np.int64 if name.startswith("arg") else x.dtype if name in ("min", "max") else real_type(x)
    assert_same(ravel.eval(call(name, options, True), x=x), np.asarray(want).astype(dtype), rtol=2e-7, atol=1e-9)


LARGE = [
    ((200001,), 0),
    ((50001, 3), 0),
    ((9001, 3), 1),
    ((517, 300), 0),
    ((11, 16500), 0),
    ((2, 3700, 37), 1),
    ((500, 5, 9), 1),
]


@pytest.mark.parametrize("layout", ["contiguous", "strided"])
@pytest.mark.parametrize(("shape", "axis"), LARGE)
def test_large_arrays_are_cut_and_merged(shape, axis, layout):
    rng = np.random.default_rng(1)
    for dtype in ["bool", "u8", "i16", "i64", "f32", "f64"]:
        x = laid_out(random_array(rng, dtype, shape, "small"), layout)
        for spot in rng.integers(0, x.size, 9):
            x.flat[spot] = np.nan if is_float(x) and spot % 4 == 0 else 10
        for name in ["sum", "min", "max", "argmin", "argmax", "any", "all", "cumsum"]:
            want = getattr(np, name)(x, axis=axis)
            assert_same(
                ravel.eval(f"{name}(x, axis={axis})", x=x), want.astype(total_type(x)) if "sum" in name else want
            )


@given(arrays_with_axis(INTEGERS + ["bool"]) | arrays_with_axis(FLOATS, values="moderate"), st.booleans())
def test_cumsum(case, flat):
    x, axis = case
    check_total("cumsum(x)" if flat else f"cumsum(x, axis={axis})", x, np.cumsum(exactly(x), None if flat else axis))


@pytest.mark.parametrize("fold", ["sum({})", "sum({}, axis=0)", "std({}, axis=1)", "reduceAxis({}, add, 1)"])
def test_a_fused_transpose_does_not_reorder_a_sum(fold):
    x = np.random.default_rng(0).standard_normal((300, 70))
    unfused = ravel.eval(fold.format("t"), t=(x * 3).T)
    assert np.array_equal(ravel.eval(fold.format("T(x * 3)"), x=x), unfused)


def test_cumsum_of_weights_never_falls():
    weights = np.random.default_rng(1).random(100000, np.float32) ** 40
    assert (np.diff(np.asarray(ravel.eval("cumsum(x)", x=weights))) >= 0).all()


UFUNCS = {
    "min": np.minimum,
    "max": np.maximum,
    "and": np.logical_and,
    "or": np.logical_or,
    "xor": np.logical_xor,
    "bitAnd": np.bitwise_and,
    "bitOr": np.bitwise_or,
    "bitXor": np.bitwise_xor,
}


@given(arrays_with_axis(shape=shapes(min_rank=1, min_side=1)), st.sampled_from(list(UFUNCS)))
def test_associative_builtins(case, name):
    x, axis = case
    assume(not (is_float(x) and name.startswith("bit")))
    logical = name in ("and", "or", "xor")
    source = x != 0 if logical else x.astype(np.float64) if is_float(x) else x
    running = UFUNCS[name].accumulate(source, axis, dtype=source.dtype).astype(bool if logical else x.dtype)
    assert_same(ravel.eval(f"scanAxis(x, {name}, {axis})", x=x), running)
    assert_same(ravel.eval(f"reduceAxis(x, {name}, {axis})", x=x), running.take(-1, axis))
    assert_same(ravel.eval(f"scanAxisLast(x, {name}, {axis})", x=np.flip(x, axis)), np.flip(running, axis))


@given(st.data(), arrays_with_axis(["i64", "u64", "f32", "f64"], values="moderate"))
def test_init_joins_the_total(data, case):
    x, axis = case
    lanes = tuple(np.delete(x.shape, axis))
    init = data.draw(arrays(name_of(x.dtype), lanes[data.draw(st.integers(0, len(lanes))) :], "moderate"))
    check_total(f"reduceAxis(x, add, {axis}, init)", x, exactly(x).sum(axis) + exactly(init), init=init)
    start = np.expand_dims(np.broadcast_to(exactly(init), lanes), axis)
    check_total(f"scanAxis(x, add, {axis}, init)", x, exactly(x).cumsum(axis) + start, init=init)


# Each is exact in f64 on small integers, or rounds there as Python does.
STEPS = {
    "a - x": lambda a, x: a - x,
    "a * 0.5 + x": lambda a, x: a * 0.5 + x,
    "x == 0 ? a : x": lambda a, x: a if x == 0 else x,
    "(a * 3 + x) % 7": lambda a, x: (a * 3 + x) % 7,
    "max(a + x, 0)": lambda a, x: max(a + x, 0),
    "x": lambda a, x: x,
}


def along(x, axis, fold):
    """Applies `fold` to the Python list of each lane."""
    lanes = np.moveaxis(x, axis, -1)
    return np.array([fold(lane) for lane in lanes.reshape(-1, x.shape[axis]).tolist()]).reshape(*lanes.shape[:-1], -1)


@given(
    arrays_with_axis(["i8", "u8", "i32", "i64", "f64"], shapes(min_rank=1, min_side=1), "small"),
    st.sampled_from(list(STEPS)),
    st.sampled_from([None, 2]),
    st.booleans(),
)
def test_lambdas_on_the_dense_and_the_general_path(case, body, init, opaque):
    x, axis = case
    f = f"(a, x) => [{body}][0]" if opaque else f"(a, x) => {body}"
    start = "null" if init is None else init
    running = along(x, axis, lambda lane: list(itertools.accumulate(lane, STEPS[body], initial=init))[-len(lane) :])
    want = np.moveaxis(running, -1, axis)
    assert ravel.eval(f"scanAxis(x, {f}, {axis}, {start})", x=x).tolist() == want.tolist()
    assert (
        ravel.eval(f"scanAxisLast(x, {f}, {axis}, {start})", x=np.flip(x, axis)).tolist()
        == np.flip(want, axis).tolist()
    )
    assert ravel.eval(f"reduceAxis(x, {f}, {axis}, {start})", x=x).tolist() == running[..., -1].tolist()
    whole = functools.reduce(STEPS[body], ([] if init is None else [init]) + x.ravel().tolist())
    assert ravel.eval(f"reduceAll(x, {f}, {start})", x=x).tolist() == whole


# Between them, these use every instruction that single numbers have, and some that they lack.
BODIES = [
    "a * 0.9 + x * 0.1",
    "isNaN(x) ? a : x",
    "a / 2 - abs(x)",
    "min(a, x) + max(x, 1)",
    "max(a, x) - min(x, 1)",
    "x > a || x == 3 ? x : -a",
    "x <= a && !(x < 0) ? a : clip(x, 1, 50)",
    "xor(a, x >= 5) != (x != 0)",
    "x == 0 ? a : (a + 50) % x",
    "(a ^ x) & 63 | 2",
    "(a << 1) + (x >> 1)",
    "a * x + 1",
    "tanh(a + x)",
    "cast(a + x, 'f32')",
    "cast(a + x, 'i8')",
    "isFinite(x) ? floor(x) : a",
    "x < 3 ? a : x",
    "x < 3 ? x : a",
    "x < 3 ? a : 7",
    "x > a ? x : a - 1",
]


@pytest.mark.parametrize("body", BODIES)
def test_one_lane_gives_what_many_do(body):
    def outcome(x):
        try:
            return np.asarray(ravel.eval(f"scanAxis(x, (a, x) => {body}, 0, x[0] > 1)[:, 0]", x=x))
        except (OverflowError, TypeError) as error:
            return np.array(str(error).partition("\n")[0])

    rng = np.random.default_rng(1)
    for dtype, values, length in itertools.product(DTYPES, ["small", "edges"], [6, 1500]):
        x = random_array(rng, dtype, (length, 1), values)
        one, many = outcome(x), outcome(np.repeat(x, 16, 1))
        assert one.dtype == many.dtype
        np.testing.assert_array_equal(*(y.astype(np.float64) if y.dtype == NUMPY["bf16"] else y for y in (one, many)))


def test_the_first_steps_see_their_own_dtypes():
    assert ravel.eval("reduceAll([3, 2], lt)").tolist() is False
    assert ravel.eval("reduceAll([9007199254740993, 2], (a, x) => a % x / 2)").tolist() == 0.5


def test_learning_the_dtype_raises_no_fault_of_its_own():
    assert ravel.eval("reduceAll([2, 2, 3], (a, x) => { unused = 10 % (x - 1); return a + x })").tolist() == 7


def test_a_weak_init_does_not_become_a_bool():
    assert ravel.eval("reduceAll([true, false], (a, x) => max(a, x > 0), 5)").tolist() == 5


def test_a_weak_list_takes_the_dtype_that_it_meets():
    assert ravel.eval("scanAxis([2.0, 2, 3], (a, x) => a * x + cast(1, 'f32'))").dtype == "f32"


def atoms_of(value):
    return [atom for item in value for atom in atoms_of(item)] if isinstance(value, list) else [value]


def sum_deep(value):
    kinds = {isinstance(item, list) for item in value}
    if len(kinds) > 1:
        raise ValueError
    return [sum_deep(item) for item in value] if True in kinds else sum(value)


@given(ragged(), st.sampled_from(["add", "(a, x) => x + a + 0", "(a, x) => sum([a, x])"]))
def test_ragged_folds(value, f):
    assert ravel.eval(f"reduceAll(x, {f}, 0)", x=value).tolist() == sum(atoms_of(value))
    try:
        want = sum_deep(value)
    except ValueError:
        with pytest.raises(ValueError, match="mixes"):
            ravel.eval(f"reduceDeep(x, {f}, null, 0)", x=value)
    else:
        assert ravel.eval(f"reduceDeep(x, {f}, null, 0)", x=value).tolist() == want


@given(st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=5), min_size=1, max_size=5))
def test_pad_fills_short_lists(rows):
    want = [math.prod(column) for column in itertools.zip_longest(*rows, fillvalue=2)]
    assert ravel.eval("reduceAxis(x, mul, 0, null, 2)", x=rows).tolist() == want


@given(arrays_with_axis(shape=shapes(min_rank=1, min_side=1), values="moderate"))
def test_softmax(case):
    x, axis = case
    shifted = x.astype(real_type(x)) - x.astype(real_type(x)).max(axis, keepdims=True)
    powers = np.exp(shifted.astype(np.float64))
    want = (powers / powers.sum(axis, keepdims=True)).astype(real_type(x))
    assert_same(
        ravel.eval(f"softmax(x, {axis})", x=x), want, rtol=1e-13 if want.dtype == np.float64 else 1e-6, atol=1e-37
    )


@pytest.mark.parametrize(("name", "sign"), [("max", 1), ("min", -1)])
def test_long_running_extremes_mind_zeros_and_nan(name, sign):
    x = np.concatenate(
        [np.arange(-100.0, 0), [-0.0] * 70, [0.0], [-0.0] * 70, np.arange(99), -np.arange(99), [np.nan, 1e9] * 40]
    )
    got = np.asarray(ravel.eval(f"scanAxis(x, {name})", x=x * sign)) * sign
    np.testing.assert_array_equal(got, np.maximum.accumulate(x))
    np.testing.assert_array_equal(np.signbit(got[:300]), np.arange(300) < 170)


def sum_in_order(x):
    """The order that graph/reduce.c gives a vector of f64: blocks of 512, each dealt to 4 or 16 totals."""
    if len(x) > 512:
        return sum_in_order(np.array([sum_in_order(x[at : at + 512]) for at in range(0, len(x), 512)]))
    return float(ravel.sum(x))


@pytest.mark.parametrize("length", [128 * 512, 128 * 512 + 1, 129 * 512, 200_003])
def test_a_long_sum_is_the_sum_of_its_blocks(length):
    x = np.random.default_rng(1).normal(size=length)
    # The last block is dealt to as many totals as the others.
    padded = np.append(x, np.zeros(-length % 512))
    assert ravel.sum(x) == sum_in_order(padded)
    assert ravel.eval("sum(x * x)", x=x) == sum_in_order(padded * padded)


@pytest.mark.parametrize("shape", [(4, 4), (3, 70), (70, 3), (9, 1, 11), (5, 6, 7), (1, 30, 33)])
def test_small_sums_over_several_axes_have_the_bits_of_planned_ones(shape):
    x = np.random.default_rng(1).normal(size=shape)
    for values, axis in itertools.product([x, x.astype(np.float32), x > 0], [None, [-2, -1]]):
        planned = ravel.eval("sum((broadcastTo(x, concat(99, shape(x))) * 1)[0], axis=axis)", x=values, axis=axis)
        assert_same(ravel.sum(values, axis=axis), np.asarray(planned))
        np.testing.assert_allclose(planned, values.sum(axis and tuple(axis), np.float64), 1e-6)


def test_a_true_bool_counts_once_whatever_its_byte():
    for length in 9, 5000:
        assert ravel.count_nonzero(np.full(length, 7, np.uint8).view(bool)) == length


@pytest.mark.parametrize("running", [False, True])
def test_a_recurrence_down_long_rows(running):
    x = np.random.default_rng(1).normal(size=(9, 9001))
    totals = np.array(list(itertools.accumulate(x, lambda a, row: row - a)))
    program = f"{'scanAxis' if running else 'reduceAxis'}(x, (a, row) => row - a) + 1"
    assert_same(ravel.eval(program, x=x), (totals if running else totals[-1]) + 1)


@pytest.mark.parametrize("axes", [(2, 3), (1, 2), (1, 2, 3), (0, 2)])
@pytest.mark.parametrize(
    ("program", "function"),
    [
        ("sum(a > 100 && b > 50, axis=axes)", lambda a, b, c, axes: ((a > 100) & (b > 50)).sum(axes)),
        ("max(abs(a - b) + c, axis=axes)", lambda a, b, c, axes: (abs(a - b) + c).max(axes)),
        ("sum(a * b[:, :, :1], axis=axes)", lambda a, b, c, axes: (a * b[:, :, :1]).sum(axes)),
        ("all(a[..., ::-1] + c > b - 250, axis=axes)", lambda a, b, c, axes: (a[..., ::-1] + c > b - 250).all(axes)),
    ],
)
def test_exact_folds_of_several_axes_of_a_broadcast(program, function, axes):
    rng = np.random.default_rng(5)
    a, b, c = (rng.integers(0, 256, shape, np.uint8) for shape in [(5, 1, 11, 13), (7, 11, 13), (5, 7, 1, 1)])
    want = function(a.astype(int), b.astype(int), c.astype(int), axes)
    np.testing.assert_array_equal(ravel.eval(program, a=a, b=b, c=c, axes=list(axes)), want)


@pytest.mark.parametrize("step", [1, -1])
def test_a_fold_of_several_axes_in_a_lambda_sees_each_item(step):
    rng = np.random.default_rng(6)
    items, masks = rng.integers(0, 9, (40, 11, 13), np.int16)[..., ::step], rng.integers(0, 2, (3, 11, 13), np.int16)
    got = ravel.eval("mapDeep(item => sum(item * masks, axis=[1, 2]), 1, items)", items=items, masks=masks)
    np.testing.assert_array_equal(got, (items[:, None] * masks).sum((2, 3)))
