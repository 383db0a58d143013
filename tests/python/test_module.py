"""The Python module: conversions, the Array type, functions and errors."""

import ast
import collections
import inspect
import json
import math
import operator
import pickle
import pydoc
from pathlib import Path

import numpy as np
import pytest
import ravel
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from ravel._table import rows
from strategies import arrays, assert_same, ragged

plain_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False) | st.text(),
    lambda items: st.lists(items, max_size=4) | st.dictionaries(st.text(), items, max_size=3),
)


def plain(value):
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    return value.tolist() if isinstance(value, ravel.Array) else value


@given(plain_values)
def test_python_values_make_a_round_trip(value):
    assert plain(ravel.eval("x", x=value)) == value


@given(arrays())
def test_tolist_and_tobytes_agree_with_numpy(x):
    array = ravel.asarray(x)
    assert json.dumps(array.tolist()) == json.dumps(x.tolist())
    assert array.tobytes() == x.tobytes()
    assert (array.ndim, array.size) == (x.ndim, x.size)


def test_python_numbers_are_weak_and_numpy_scalars_are_strong():
    x = np.ones(2, np.float32)
    assert ravel.mul(x, 0.5).dtype == "f32"
    assert ravel.mul(x, [1, 2]).dtype == "f32"
    assert ravel.mul(x, np.float64(0.5)).dtype == "f64"
    assert ravel.concat(x, []).dtype == "f32"
    assert ravel.add(np.uint8(200), 100).tolist() == 300


def test_other_containers_convert():
    assert ravel.asarray(range(3)).tolist() == [0, 1, 2]
    assert ravel.asarray((np.arange(2), np.arange(3))).tolist() == [[0, 1], [0, 1, 2]]
    assert ravel.asarray(np.array(["a", "bé"])).tolist() == ["a", "bé"]
    assert ravel.asarray(np.array([1, 258], ">i4")).tolist() == [1, 258]
    assert plain(ravel.asarray(collections.ChainMap({"a": 1}))) == {"a": 1}
    assert np.asarray(ravel.asarray(["a", "b"])).tolist() == ["a", "b"]


def test_what_numpy_converts():
    assert ravel.asarray(Image.new("RGB", (1, 1), (1, 2, 3))).tolist() == [[[1, 2, 3]]]
    dtypes = [np.dtype(letters) for letters in ("?", "u1", "i8", "f2")]
    assert [ravel.cast(1, dtype).dtype for dtype in dtypes] == ["bool", "u8", "i64", "f16"]
    assert ravel.Buffer(dtypes[1]).dtype == "u8"


def test_only_numbers_have_bytes():
    assert bytes(ravel.cast(3, "u8")) == b"\3"
    with pytest.raises((TypeError, ValueError)):
        ravel.asarray([1, [2]]).tobytes()


def test_a_signature_shows_what_must_be_named():
    assert str(inspect.signature(ravel.sum)) == "(x, *, axis=None, keepdims=False, skipnan=False)"


def endless_list():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        (object(), TypeError, "object"),
        ({1, 2}, TypeError, "set"),
        (np.zeros(2, np.clongdouble), TypeError, "complex"),
        (np.zeros(2, "M8[s]"), TypeError, "datetime64"),
        (np.datetime64("2020-01-01"), TypeError, "datetime64"),
        (np.ma.array([1, 2], mask=[True, False]), TypeError, "filled"),
        ({1: 2}, TypeError, "keys"),
        (2**64, OverflowError, "2\\*\\*64"),
        (-(2**63) - 1, OverflowError, "2\\*\\*63"),
        (endless_list(), ValueError, "256"),
        (np.zeros((1,) * 33), ValueError, "33"),
    ],
)
def test_what_has_no_value_is_refused(value, error, words):
    with pytest.raises(error, match=words):
        ravel.asarray(value)


@pytest.mark.parametrize(
    ("program", "error", "words"),
    [
        ("[1, 2] + [1, 2, 3]", ValueError, r"\[2\].*\[3\]"),
        ("1 +", ValueError, r"\^"),
        ("summ([1])", ValueError, "sum"),
        ("sqrt('a')", TypeError, "sqrt"),
        ("[1, 2][2]", IndexError, "2"),
        ("9223372036854775807 + 1", OverflowError, "i64"),
        ("zeros([1e7, 1e7])", MemoryError, "zeros"),
    ],
)
def test_errors_have_the_usual_classes(program, error, words):
    with pytest.raises(error, match=words):
        ravel.eval(program)
    assert ravel.eval("1 + 1").tolist() == 2


@pytest.mark.parametrize(
    "name", "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor matmul eq ne lt le gt ge".split()
)
def test_binary_operators_agree_with_numpy(name):
    function = getattr(operator, name)
    a, b = np.array([[7, -2], [3, 4]]), np.array([[1, 2], [3, 5]])
    assert_same(function(ravel.asarray(a), b), function(a, b))
    assert_same(function(a.tolist(), ravel.asarray(b)), function(a, b))


def test_other_operators():
    x = np.array([[1, -2, 3]])
    for function in (operator.neg, operator.pos, operator.abs, operator.invert, operator.attrgetter("T")):
        assert_same(function(ravel.asarray(x)), function(x))
    assert_same(~(ravel.asarray(x) > 0), ~(x > 0))
    assert -2 in ravel.asarray(x) and 2 not in ravel.asarray(x)
    assert ravel.div(1, 3) == pytest.approx(0.3333333)
    with pytest.raises(TypeError, match="unsupported operand"):
        ravel.asarray(x) + object()


@pytest.mark.parametrize(
    "key",
    [1, -1, (), (0, 1, 2), np.s_[::-1], np.s_[1:, ..., None], np.s_[:, [2, 0]], np.s_[:, :, : 10**18], [True, False]],
)
def test_indexing_agrees_with_numpy(key):
    x = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    assert_same(ravel.asarray(x)[key], x[key])


def test_an_array_is_an_immutable_sequence():
    x = ravel.asarray([[1, 2], [3]])
    assert (len(x), x.dtype, x.shape) == (2, "any", (2,))
    assert [item.tolist() for item in x] == [[1, 2], [3]]
    assert [item.tolist() for item in reversed(x)] == [[3], [1, 2]]
    with pytest.raises(TypeError):
        x[0] = 1
    with pytest.raises(IndexError):
        x[2]
    with pytest.raises(TypeError):
        ravel.Array()


def test_a_single_number_acts_as_one():
    total = ravel.sum([1, 2])
    assert (int(total), float(total), bool(total), "abcd"[total], f"{total / 2:.2f}") == (3, 3.0, True, "d", "1.50")
    with pytest.raises(ValueError, match="ravel.any"):
        bool(ravel.asarray([1, 2]))
    for misuse in (len, lambda x: "abcd"[x / 1], lambda x: float(x[None])):
        with pytest.raises(TypeError):
            misuse(total)


def test_repr():
    assert repr(ravel.cast([[0.1, 20], [3, math.nan]], "f32")) == (
        "ravel.Array([[ 0.1, 20.0],\n             [ 3.0,  NaN]], dtype='f32')"
    )
    assert (
        repr(ravel.arange(2000)) == "ravel.Array([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,), dtype='i64')"
    )
    assert repr(ravel.zeros([0, 3])) == "ravel.Array([], shape=(0, 3), dtype='f64')"
    assert str(ravel.asarray([True, "a", None, [1, 2], []])) == "[True, 'a', None, [1, 2], []]"
    sevens = repr(ravel.asarray(np.broadcast_to(7, (2,) * 32))).count("7")
    assert 0 < sevens <= 1000


@pytest.mark.parametrize("row", rows(), ids=lambda row: row.name)
def test_every_function_of_the_table_is_documented(row):
    function = getattr(ravel, row.python_name)
    assert row.help.split("\n")[0] in pydoc.render_doc(function)
    assert list(inspect.signature(function).parameters)
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_stubs_have_every_function():
    tree = ast.parse(Path(ravel.__file__).with_suffix(".pyi").read_text())
    assert [node.name for node in tree.body if isinstance(node, ast.FunctionDef)] == [row.python_name for row in rows()]


def test_names_are_in_snake_case():
    assert ravel.reduce_axis([[1, 2], [3, 4]], ravel.add, axis=1).tolist() == [3, 7]
    assert ravel.not_(ravel.is_nan([1.0, math.nan])).tolist() == [True, False]
    assert ravel.quantize([1.0], scale=0.5, zero_point=3, dtype="u8").tolist() == [5]
    assert "zero_point" in inspect.signature(ravel.quantize).parameters


def test_eval_remembers_programs_but_not_their_values():
    for k in [*range(300), 0, 0]:
        assert ravel.eval(f"x = [{k}, 0]; x[1] = x[1] + y; x", y=1).tolist() == [k, 1]
    for source, error in ((None, TypeError), ([], TypeError), ("1\0 + 1", ValueError)):
        with pytest.raises(error):
            ravel.eval(source)


def test_compiled_functions_and_scripts():
    assert ravel.compile("(a, b) => a - b")([5], b=2).tolist() == [3]
    assert ravel.compile("twice = my_x * 2; twice + 1")(my_x=4).tolist() == 9
    assert ravel.eval("x => x * k", k=3)(2).tolist() == 6
    assert ravel.eval("program + self", program=1, self=2).tolist() == 3


@pytest.mark.parametrize("add", [ravel.add, ravel.compile("(x, y) => x + y"), operator.add])
def test_any_kind_of_function_can_be_an_argument(add):
    assert ravel.inner([[0, 3], [2, 0]], [1, 5], ravel.min, add).tolist() == [1, 3]
    assert ravel.eval("f(2, 3)", f=add).tolist() == 5


def test_a_callable_gets_numbers_or_arrays_and_may_call_ravel():
    assert ravel.map(lambda x: type(x).__name__, [1, 2.5, True]).tolist() == ["int", "float", "bool"]
    seen = []
    assert ravel.map_deep(lambda row: seen.append(row) or ravel.sum(row), 1, [[1, 2], [3, 4]]).tolist() == [3, 7]
    assert [row.tolist() for row in seen] == [[1, 2], [3, 4]]


def test_a_callables_exception_comes_through():
    raised = KeyError("mine")

    def fail(x):
        raise raised

    with pytest.raises(KeyError) as caught:
        ravel.eval("map(f, x) + 1", f=fail, x=np.arange(10_000))
    assert caught.value is raised

    def recurse(x):
        return ravel.map(recurse, [x])

    with pytest.raises((RecursionError, ValueError)):
        recurse(0)


@given(arrays(), st.integers(2, pickle.HIGHEST_PROTOCOL))
def test_arrays_pickle(x, protocol):
    assert_same(pickle.loads(pickle.dumps(ravel.asarray(x), protocol)), x)


@given(ragged(st.integers(-9, 9) | st.text(max_size=2)))
def test_ragged_arrays_pickle(value):
    assert pickle.loads(pickle.dumps(ravel.asarray(value))).tolist() == value


def test_pickles_keep_weakness_and_programs():
    half, triple = pickle.loads(pickle.dumps((ravel.asarray(0.5), ravel.compile("x => x * 3"))))
    assert_same(triple(np.float32(2)) * half, np.float32(3))
    with pytest.raises(TypeError, match="ravel.compile"):
        pickle.dumps(ravel.eval("x => x"))


@pytest.mark.parametrize("left", [np.uint8(200), np.array(200, np.uint8), np.array([200], np.uint8)], ids=repr)
def test_numpy_on_the_left_follows_ravels_rules(left):
    right = ravel.cast([100], "u8")
    results = [left + right, left * right, left - right * 3, left << right // 50, left < right, left / right]
    assert all(isinstance(result, ravel.Array) for result in results)
    assert [result.tolist() for result in results] == [[300], [20000], [-100], [800], [False], [2.0]]


def test_numpy_on_the_left_neither_wraps_nor_rounds():
    with pytest.raises(OverflowError):
        np.int64(2**62) * ravel.asarray([4])
    assert (np.array([2.0**53]) == ravel.asarray([2**53 + 1])).tolist() == [False]
    assert (np.array([[200]], np.uint8) @ ravel.cast([[2]], "u8")).tolist() == [[400]]


def test_an_update_of_a_numpy_array_is_in_place_and_checked():
    pixels = alias = np.array([200, 1], np.uint8)
    pixels += ravel.cast([50, 2], "u8")
    with pytest.raises(OverflowError):
        pixels += ravel.cast([50, 2], "u8")
    assert pixels is alias
    assert pixels.tolist() == [250, 3]


def test_numpys_other_functions_still_take_arrays():
    x = ravel.asarray([1.0, 4.0])
    assert isinstance(np.sqrt(x), np.ndarray)
    assert (np.sum(x), np.add(x, 1).tolist(), (np.array([1j]) * x).tolist()) == (5, [2, 5], [1j, 4j])
    assert np.add(np.ones(2), x, out=np.zeros(2), where=x > 2).tolist() == [0, 5]


@pytest.mark.parametrize("name", ["min", "max"])
def test_an_operand_that_could_be_an_axis_is_refused(name):
    x = np.array([[-3, 9], [7, 0]])
    extreme, paired, expected = getattr(ravel, name), getattr(ravel, f"{name}imum"), getattr(np, f"{name}imum")
    for axis in (0, 1, -2, np.int64(1), (0, 1)):
        with pytest.raises(TypeError, match=f"axis=.* or {name}imum"):
            extreme(x, axis)
        assert paired(x, axis).tolist() == expected(x, axis).tolist()
    for operand in (2, 1.0, [0, 1]):
        assert extreme(x, operand).tolist() == expected(x, operand).tolist()
    assert extreme(5, 0).tolist() == expected(5, 0)


def test_a_bare_empty_list_stays_bare_in_a_pickle():
    bare, emptied = (pickle.loads(pickle.dumps(x)) for x in (ravel.asarray([]), ravel.asarray([1])[:0]))
    assert (ravel.concat(bare, [True]).dtype, ravel.concat(emptied, [True]).dtype) == ("bool", "i64")
