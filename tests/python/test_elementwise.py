"""Element-wise functions against NumPy and Python's exact integers, and fused chains against unfused ones."""

import operator
import re

import numpy as np
import pytest
import ravel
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
    assert_same(ravel.eval("clip(a, b, b)", a=a, b=b), np.minimum(np.maximum(x, y), y))
    assert_same(ravel.eval("where(b, a, b)", a=a, b=b), np.where(b != 0, x, y))
    if dtype.kind in "biu":
        assert_same(ravel.eval("a ^ ~b", a=a, b=b), x ^ (~b).astype(dtype))


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh"])
@given(arrays())
def test_real_functions(name, a):
    dtype = NUMPY[widened(name_of(a.dtype)) if name_of(a.dtype) in FLOATS else "f64"]
    want, info = np.asarray(getattr(np, name)(a.astype(np.float64))).astype(dtype), np.finfo(dtype)
    assert_same(ravel.eval(f"{name}(a)", a=a), want, rtol=4 * info.eps, atol=2 * info.smallest_subnormal)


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
