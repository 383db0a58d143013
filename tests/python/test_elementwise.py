"""Element-wise functions against NumPy and Python's exact integers, and fused chains against unfused ones."""

import operator
import re

import numpy as np
import pytest
import ravel
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import DTYPES, FLOATS, INTEGERS, NUMPY, arrays, assert_same, dtypes, name_of, ragged, shapes

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def common(a, b):
    if a == b:
        return a
    if "u64" in (a, b) and "i" in (a[0], b[0]):
        return "i64"
    return name_of(np.result_type(*(NUMPY["f32" if name == "bf16" else name] for name in (a, b))))


def widened(name):
    return {"u32": "i64", "f16": "f32", "bf16": "f32"}.get(name, "i32" if NUMPY[name].itemsize < 4 else name)


def exact(array):
    return (array.astype(np.float64) if name_of(array.dtype) in FLOATS else array).astype(object)


def fits(values, name):
    info = np.iinfo(NUMPY[name])
    return all(info.min <= value <= info.max for value in np.ravel(values))


@st.composite
def pairs(draw, names=DTYPES):
    """Two arrays that broadcast."""
    shape = draw(shapes())
    other = tuple(draw(st.sampled_from([side, side, 1])) for side in shape[draw(st.integers(0, len(shape))) :])
    values = draw(st.sampled_from(["edges", "moderate"]))
    return draw(st.permutations([draw(arrays(names, shape, values)), draw(arrays(names, other, values))]))


@pytest.mark.parametrize("name", ["add", "sub", "mul", "mod", "floordiv"])
@given(pairs())
def test_arithmetic_is_right_or_an_error(name, pair):
    a, b = pair
    function, program = getattr(operator, name), f"{name.replace('div', 'Div')}(a, b)"
    dtype = widened(common(name_of(a.dtype), name_of(b.dtype)))
    if dtype in FLOATS:
        return assert_same(ravel.eval(program, a=a, b=b), function(a.astype(NUMPY[dtype]), b.astype(NUMPY[dtype])))
    x, y = np.broadcast_arrays(exact(a), exact(b))
    divides_by_zero = name in ("mod", "floordiv") and (y == 0).any()
    want = None if divides_by_zero else np.asarray(function(x, y), object)
    if want is not None and all(fits(values, dtype) for values in (x, y, want)):
        assert_same(ravel.eval(program, a=a, b=b), want.astype(NUMPY[dtype]))
    else:
        with pytest.raises((OverflowError, ValueError), match="overflow|zero|cast"):
            ravel.eval(program, a=a, b=b)


def shifted_left(x, y):
    return x << min(y, 65)


def power(x, y):
    """Exact, or else some number past 64 bits."""
    return x ** (y if y < 66 else 66 + y % 2)


@pytest.mark.parametrize(
    ("name", "function"), [("pow", power), ("shiftLeft", shifted_left), ("shiftRight", lambda x, y: x >> min(y, 65))]
)
@given(arrays(INTEGERS), dtypes(INTEGERS), st.integers(-1, 3) | st.integers(0, 70))
def test_integer_powers_and_shifts(name, function, a, other, count):
    b = np.full(a.shape, abs(count) if other[0] == "u" else count, NUMPY[other])
    dtype = widened(common(name_of(a.dtype), other))
    want = None if (b < 0).any() else np.asarray(np.frompyfunc(function, 2, 1)(exact(a), exact(b)), object)
    if want is not None and fits(exact(a), dtype) and fits(want, dtype):
        assert_same(ravel.eval(f"{name}(a, b)", a=a, b=b), want.astype(NUMPY[dtype]))
    else:
        with pytest.raises((OverflowError, ValueError), match="overflow|negative|cast"):
            ravel.eval(f"{name}(a, b)", a=a, b=b)


@pytest.mark.parametrize("name", ["neg", "abs"])
@given(arrays())
def test_signs_are_right_or_an_error(name, a):
    dtype = widened(name_of(a.dtype))
    want = np.asarray(getattr(operator, name)(exact(a) + 0), object)
    if dtype in FLOATS or fits(want, dtype):
        assert_same(ravel.eval(f"{name}(a)", a=a), want.astype(NUMPY[dtype]))
    else:
        with pytest.raises(OverflowError):
            ravel.eval(f"{name}(a)", a=a)


@given(arrays())
def test_rounding_and_tests_of_one_number(a):
    wide = a.astype(np.float64)
    for name in ["floor", "ceil", "trunc", "round"]:
        want = getattr(np, name)(wide).astype(a.dtype) if name_of(a.dtype) in FLOATS else a
        assert_same(ravel.eval(f"{name}(a)", a=a), want)
    assert_same(ravel.eval("sign(a)", a=a), np.sign(wide).astype(a.dtype))
    assert_same(ravel.eval("isNaN(a)", a=a), np.isnan(wide))
    assert_same(ravel.eval("isFinite(a)", a=a), np.isfinite(wide))
    assert_same(ravel.eval("not(a)", a=a), wide == 0)


@given(pairs())
def test_logic(pair):
    a, b = pair
    for name in ["and", "or", "xor"]:
        assert_same(ravel.eval(f"{name}(a, b)", a=a, b=b), getattr(np, f"logical_{name}")(a != 0, b != 0))


@settings(max_examples=300)
@given(pairs(), st.sampled_from(["eq", "ne", "lt", "le", "gt", "ge"]))
def test_comparisons_are_exact(pair, name):
    a, b = pair
    assert_same(ravel.eval(f"{name}(a, b)", a=a, b=b), np.asarray(getattr(operator, name)(exact(a), exact(b)), bool))


@settings(max_examples=200)
@given(arrays(), st.sampled_from([0, -1, 255, 256, 2**31, 2**53 + 1, 2**64 - 1, 0.1, -1.5, 1e300, 2.0**63]))
def test_comparing_with_a_literal(a, literal):
    weak_float = isinstance(literal, float) and name_of(a.dtype) in FLOATS
    met = float(np.float64(literal).astype(a.dtype)) if weak_float else literal
    assert_same(ravel.eval(f"a <= {literal}", a=a), np.asarray(exact(a) <= met, bool))


@settings(max_examples=200)
@given(pairs([name for name in DTYPES if name != "u64"]))
def test_functions_in_the_common_type(pair):
    a, b = pair
    dtype = NUMPY[common(name_of(a.dtype), name_of(b.dtype))]
    x, y = a.astype(dtype), b.astype(dtype)
    assert_same(ravel.eval("max(a, b)", a=a, b=b), np.maximum(x, y))
    assert_same(ravel.eval("min(a, b)", a=a, b=b), np.minimum(x, y))
    assert_same(ravel.eval("clip(a, null, b)", a=a, b=b), np.minimum(x, y))
    assert_same(ravel.eval("clip(a, b, b)", a=a, b=b), np.minimum(np.maximum(x, y), y))
    assert_same(ravel.eval("where(b, a, b)", a=a, b=b), np.where(b != 0, x, y))
    if dtype.kind in "biu":
        assert_same(ravel.eval("bitXor(a, bitNot(b))", a=a, b=b), x ^ (~b).astype(dtype))
        assert_same(ravel.eval("bitAnd(a, b)", a=a, b=b), x & y)
        assert_same(ravel.eval("bitOr(a, b)", a=a, b=b), x | y)


def assert_real(got, want, dtype):
    """Within a few units in the last place of the float type that `dtype` gives."""
    dtype = NUMPY[widened(dtype) if dtype in FLOATS else "f64"]
    info = np.finfo(dtype)
    assert_same(got, np.asarray(want).astype(dtype), rtol=4 * info.eps, atol=2 * info.smallest_subnormal)


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "sigmoid"])
@given(arrays())
def test_real_functions(name, a):
    x = a.astype(np.float64)
    want = np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x))) if name == "sigmoid" else getattr(np, name)(x)
    assert_real(ravel.eval(f"{name}(a)", a=a), want, name_of(a.dtype))


@pytest.mark.parametrize("name", "asin acos atan sinh cosh asinh acosh atanh expm1 log1p erf".split())
@given(arrays())
def test_more_real_functions(name, a):
    want = getattr(scipy.special if name == "erf" else np, name)(a.astype(np.float64))
    assert_real(ravel.eval(f"{name}(a)", a=a), want, name_of(a.dtype))


@given(arrays())
def test_signs_and_infinities(a):
    assert_same(ravel.sign_bit(a), np.signbit(a.astype(np.float64)))
    assert_same(ravel.is_inf(a), np.isinf(a.astype(np.float64)))


def test_signs_and_infinities_in_a_scan():
    x = np.array([1, -np.inf, -0.0, 2, np.inf])
    assert ravel.eval("scanAxis(x, (a, v) => isInf(v) ? a : signBit(v) ? a * 3 : a + v)", x=x).tolist() == [
        1,
        1,
        3,
        5,
        5,
    ]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_of_two_floats(dtype):
    values = np.concatenate(
        [np.random.default_rng(0).normal(size=50) * 3, [0, -0.0, 1e30, 1e-30, np.inf, -np.inf, np.nan]]
    )
    a, b = values.astype(dtype)[:, None], values.astype(dtype)
    x, y, eps = a.astype(np.float64), b.astype(np.float64), np.finfo(dtype).eps
    assert_same(ravel.copy_sign(a, b), np.copysign(a, b))
    assert_same(ravel.next_after(a, b), np.nextafter(a, b))
    assert_same(ravel.hypot(a, b), np.hypot(x, y).astype(dtype), rtol=2 * eps)
    assert_same(ravel.log_add_exp(a, b), np.logaddexp(x, y).astype(dtype), rtol=2 * eps, atol=5e-16)


@given(pairs())
def test_real_functions_of_two(pair):
    a, b = pair
    x, y, dtype = a.astype(np.float64), b.astype(np.float64), common(name_of(a.dtype), name_of(b.dtype))
    assert_real(ravel.eval("div(a, b)", a=a, b=b), x / y, dtype)
    assert_real(ravel.eval("atan2(a, b)", a=a, b=b), np.arctan2(x, y), dtype)
    if dtype in FLOATS:
        assert_real(ravel.eval("pow(a, b)", a=a, b=b), x**y, dtype)


@given(arrays(shape=shapes(min_rank=1)), dtypes(INTEGERS))
def test_bitcast(a, dtype):
    if a.shape[-1] * a.itemsize % NUMPY[dtype].itemsize == 0:
        assert_same(ravel.eval(f"bitcast(a, '{dtype}')", a=a), a.copy().view(NUMPY[dtype]))
    else:
        with pytest.raises(ValueError, match="bytes"):
            ravel.eval(f"bitcast(a, '{dtype}')", a=a)


@settings(max_examples=200)
@given(arrays(), dtypes(INTEGERS + ["bool", "f16", "f32", "f64"]))
def test_cast(a, dtype):
    if dtype in INTEGERS:
        info = np.iinfo(NUMPY[dtype])
        saturate = np.frompyfunc(lambda x: 0 if x != x else int(min(max(x, info.min), info.max)), 1, 1)
        want = np.asarray(saturate(exact(a)), object).astype(NUMPY[dtype])
    else:
        want = a.astype(NUMPY[dtype])
    assert_same(ravel.eval(f"cast(a, '{dtype}')", a=a), want)


@pytest.mark.parametrize(
    ("program", "dtypes_by_input"),
    [
        ("x * 2", {"bool": "i32", "u8": "i32", "u32": "i64", "u64": "u64", "f16": "f32", "f64": "f64"}),
        ("x * 0.5", {"bool": "f64", "i16": "f64", "bf16": "f32", "f32": "f32"}),
        ("x / (1 + [1])", {"u8": "f64", "f16": "f32", "f32": "f32"}),
        ("max(x, 1)", {"bool": "i64", "u8": "u8", "f16": "f16"}),
        ("x > 0 ? x : 0.1", {"i8": "f64", "bf16": "bf16"}),
        ("round(x)", {"u8": "u8", "f16": "f16"}),
        ("max(x[:0], [])", {"bool": "bool", "u8": "u8"}),
    ],
)
def test_weak_values_take_the_type_they_meet(program, dtypes_by_input):
    for given_dtype, wanted in dtypes_by_input.items():
        assert ravel.eval(program, x=np.ones(1, NUMPY[given_dtype])).dtype == wanted


@given(ragged())
def test_ragged_data_keeps_its_structure(nested):
    def each(value):
        return [each(item) for item in value] if isinstance(value, list) else (10 % value + value if value else -1)

    assert ravel.eval("x != 0 ? 10 % x + x : -1", x=nested).tolist() == each(nested)


@given(arrays(INTEGERS[:3], shapes(min_rank=1), "small"))
def test_unselected_faults_do_not_count(x):
    safe = np.where(x == 0, 1, x).astype(np.int32)
    assert_same(ravel.eval("x != 0 ? 100 % x : -1", x=x), np.where(x != 0, 100 % safe, -1))
    assert_same(ravel.eval("x == 0 || 100 % x > 1", x=x), (x == 0) | (100 % safe > 1))
    assert_same(ravel.eval("x > 0 ? (x != 3 && 7 % (x * (x - 3)) > 9) : false", x=x), np.zeros(x.shape, bool))
    assert (
        ravel.eval("x != 0 ? 100 % x : null", x=x[None]).tolist() == np.where(x != 0, 100 % safe, None)[None].tolist()
    )


CALLS = {1: ["neg", "abs", "not", "floor", "exp", "T"], 2: ["add", "sub", "mul", "mod", "max", "lt", "pow", "div"]}
TREES = st.recursive(
    st.sampled_from(["a", "b", "c", "2", "-3", "0.5", "100000"]),
    lambda trees: (
        st.tuples(st.sampled_from(CALLS[1]), trees)
        | st.tuples(st.sampled_from(CALLS[2]), trees, trees)
        | st.tuples(st.sampled_from(["where", "clip"]), trees, trees, trees)
    ),
    max_leaves=10,
)


def written(tree, statements=None):
    """As one expression or, with a list to add them to, as a statement for each call."""
    if isinstance(tree, str):
        return tree
    call = f"{tree[0]}({', '.join(written(branch, statements) for branch in tree[1:])})"
    if statements is None:
        return call
    statements.append(f"t{len(statements)} = {call}")
    return f"t{len(statements) - 1}"


def outcome(program, inputs):
    try:
        result = ravel.eval(program, **inputs)
        return result.dtype, result.shape, repr(np.asarray(result).astype(np.float64).tolist())
    except (OverflowError, ValueError) as error:
        return type(error), re.sub(r"\(.*\)|value \S+", "", str(error).splitlines()[0])


@settings(max_examples=300)
@given(TREES, st.tuples(*(arrays(DTYPES, shape, "finite") for shape in [(20, 20), (20, 20), (20,)])))
def test_fusion_changes_no_value_and_no_error(tree, values):
    inputs, statements = dict(zip("abc", values)), []
    last = written(tree, statements)
    assert outcome(written(tree), inputs) == outcome("; ".join([*statements, last]), inputs)


def test_an_exact_comparison_names_its_shapes_in_order():
    with pytest.raises(ValueError, match=r"\[300\] and \[2\]"):
        ravel.eval("arange(300) / 2 > arange(2)")


@pytest.mark.parametrize("divisor", [3, 7, 10, 255, 1000, 32767, 40000, -7])
def test_division_by_a_constant_rounds_down(divisor):
    near = np.arange(-3, 4) + divisor * np.arange(-40, 40)[:, None]
    for dtype, centres in ("i8", [0, 2**31, -(2**31), 2**62]), ("i4", [0, 2**22, -(2**22), 2**30]):
        for centre in centres:
            a = (near + centre // divisor * divisor).astype(dtype)
            assert_same(ravel.eval(f"floorDiv(a, {divisor})", a=a), a // divisor)
            assert_same(ravel.eval(f"a % {divisor}", a=a), a % divisor)
    every = np.arange(-32768, 32768, dtype=np.int32)
    for a in every.astype(np.int16), every.astype(np.int8):
        assert_same(ravel.eval(f"floorDiv(a, {divisor})", a=a), a.astype(np.int32) // divisor)
        assert_same(ravel.eval(f"a % {divisor}", a=a), a.astype(np.int32) % divisor)


@pytest.mark.parametrize("exponent", [3, 4])
@pytest.mark.parametrize("count", [9, 5000])
def test_small_whole_powers_of_f32_are_close_and_keep_special_values(exponent, count):
    x = np.random.default_rng(exponent).normal(0, 30, count).astype(np.float32)
    x[:8] = [0.0, -0.0, np.inf, -np.inf, np.nan, -1e20, -1e-20, 5]
    got = np.asarray(ravel.eval(f"x ** {exponent}", x=x))
    with np.errstate(over="ignore"):
        want = (x.astype(np.float64) ** exponent).astype(np.float32)
    assert got.dtype == np.float32
    np.testing.assert_array_equal(got[:8], want[:8])
    np.testing.assert_array_equal(np.signbit(got[5:]), np.signbit(want[5:]))
    np.testing.assert_array_max_ulp(got[8:], want[8:], 2)
