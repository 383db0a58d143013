"""The language: lines and comments, precedence, fusion, and the scopes of lambdas, against plain Python."""

import json
import operator

import numpy as np
import pytest
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import assert_same


def plain(value):
    value = value.tolist() if isinstance(value, ravel.Array) else value
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def run(program, **inputs):
    return plain(ravel.eval(program, **inputs))


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("\n\nx = 1\r\n\r\ny = 2\nx + y\n\n", 3),
        ("\ufeff1", 1),
        ("x = 1 +\n  2\nx", 3),
        ("x =\n  1\nx", 1),
        ("x = (1\n - 2)\nx", -1),
        ("x = 1;\n-x", -1),
        ("[1,\n 2\n]", [1, 2]),
        ("{a:\n 1\n, b: 2\n}.b", 2),
        ("[1, 2]\n  # the total\n  .sum()\n  .neg()", -3),
        ("x = 1\n.5", 0.5),
        ("x = 1\n[a, b] = [x, 2]\n{c} = {c: a + b}\n(c)", 3),
        ("true ?\n 1 :\n 2", 1),
        ("// first\n  // second\n[1, # one\n // between\n 2]", [1, 2]),
        ("f = x =>\n  x + 1\nf(1)", 2),
        ("map(x => {\n  y = x +\n    1\n  [z] = [y\n    * 2]\n  return z\n}, [1])", [4]),
    ],
)
def test_lines(program, expected):
    assert run(program) == expected


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("x = 1\n- 2\nx", "starts with -"),
        ("x = 1\n\n  + 2\nx", "starts with -"),
        ("f = x => {\n y = x\n - 1\n return y }", "starts with -"),
        ("x = 1\n* 2", "end its line"),
        ("x = 1 // note", "floorDiv.*#"),
        ("x = [1]\nsort(x)\nx", "no effect"),
        ("f = x => { return\n x }", "expected a value"),
        ("# nothing", "expected a value"),
    ],
)
def test_lines_that_are_refused(program, words):
    with pytest.raises(ValueError, match=words):
        ravel.eval(program)


# Python has the same precedence as JavaScript for these.
OPERATORS = ["+", "-", "*", "%", "&", "|", "^"]


@given(st.lists(st.tuples(st.sampled_from(OPERATORS), st.sampled_from(["", "-", "~"]), st.integers(1, 9)), max_size=9))
def test_precedence(terms):
    program = "7" + "".join(f" {symbol} {sign}{number}" for symbol, sign, number in terms)
    assert run(program) == eval(program)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda items: st.lists(items, max_size=3) | st.dictionaries(st.text(max_size=2), items, max_size=3),
    max_leaves=12,
)


@given(JSON, st.booleans(), st.sampled_from([None, 1]))
def test_json_is_a_program(value, escaped, indent):
    assert run(json.dumps(value, ensure_ascii=escaped, indent=indent)) == value


BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "%": operator.mod, "<": operator.lt}
TREES = st.recursive(
    st.sampled_from(["x", "y", "x", "y", 0, 3, 2**62]),
    lambda trees: (
        st.tuples(st.sampled_from([*BINARY, "&&", "||"]), trees, trees) | st.tuples(st.just("?"), trees, trees, trees)
    ),
    max_leaves=8,
)


def source(tree):
    if not isinstance(tree, tuple):
        return str(tree)
    symbol, *parts = tree[0], *map(source, tree[1:])
    if symbol == "?":
        return "({} ? {} : {})".format(*parts)
    return f"cast({parts[0]} {symbol} {parts[1]}, 'i64')"


def interpret(tree, names):
    """One element, evaluating only what is selected."""
    if not isinstance(tree, tuple):
        return names.get(tree, tree)
    symbol, first, *others = tree
    first = interpret(first, names)
    if symbol == "?":
        return interpret(others[0 if first else 1], names)
    if symbol in ("&&", "||"):
        return int(bool(interpret(others[0], names) if bool(first) == (symbol == "&&") else first))
    value = int(BINARY[symbol](first, interpret(others[0], names)))
    if not -(2**63) <= value < 2**63:
        raise OverflowError
    return value


@given(
    TREES,
    st.lists(st.tuples(st.integers(-2, 3), st.integers(-2, 3)), min_size=1, max_size=4),
    st.sampled_from([1, 700]),
)
def test_fusion_changes_no_value_and_no_failure(tree, pairs, repeats):
    x, y = np.tile(np.array(pairs).T, repeats)
    body = source(tree)
    programs = [
        f"{body} + x * 0",
        f"map((x, y) => {body}, x, y)",
        f"map((x, y) => [{body}][0], x, y)",
        f"same = v => v; f = (x, y) => same({body}); f(x, y) + x * 0",
    ]
    try:
        expected = [interpret(tree, {"x": a, "y": b}) for a, b in pairs] * repeats
    except (OverflowError, ZeroDivisionError):
        expected = None
    for program in programs:
        if expected is None:
            with pytest.raises((OverflowError, ValueError), match="overflow|zero"):
                ravel.eval(program, x=x, y=y)
        else:
            assert run(program, x=x, y=y) == expected


NAMES = st.sampled_from("abc")
STATEMENTS = st.tuples(
    st.sampled_from(
        [
            ("{0} = {1} + {2}", "{0} = {1} + {2}"),
            ("{0} = {1}", "{0} = {1}.copy()"),
            ("{0} = {1}[::-1]", "{0} = {1}[::-1].copy()"),
            ("{0}[0] = {1}[1] + 1", "{0}[0] = {1}[1] + 1"),
            ("{0}[1:] = {1}[:-1]", "{0}[1:] = {1}[:-1].copy()"),
            ("set({0}, [2], sum({1}))", "{0}[2] = {1}.sum()"),
            ("[{0}, {1}] = [{2}, {0}]", "{0}, {1} = {2}.copy(), {0}.copy()"),
            ("f = () => {0} - {1}", "f = lambda: {0} - {1}"),
            ("{0} = f()", "{0} = f()"),
            ("{0} = (v => {{ v[1] = 7; return v }})({1})", "{0} = np.array([{1}[0], 7, {1}[2]])"),
            ("{0} = {1}[0] > 3 ? {2} : {0}", "{0} = ({2} if {1}[0] > 3 else {0}).copy()"),
        ]
    ),
    st.tuples(NAMES, NAMES, NAMES),
)


@given(st.lists(STATEMENTS, max_size=14), NAMES)
def test_variables_are_values_and_lambdas_read_them_late(statements, last):
    """Moving a variable at its last use, and updating in place, must not show, even after the lambda has escaped."""
    names = {"np": np, "a": np.arange(3), "b": np.arange(3) * 2, "c": np.arange(3) + 5}
    exec("\n".join(["f = lambda: a * 1", *(python.format(*used) for (_, python), used in statements)]), names)
    start = ["a = arange(3)", "b = arange(3) * 2", "c = arange(3) + 5", "f = () => a * 1"]
    program = "\n".join(start + [ours.format(*used) for (ours, _), used in statements])
    assert_same(ravel.eval(f"{program}\n{last}"), names[last])
    assert_same(ravel.eval(f"{program}\nf")(), names["f"]())
    assert_same(ravel.eval(f"make = () => {{\n{program}\nreturn [f] }}\nmake()[0]()"), names["f"]())


def test_large_programs():
    table = np.arange(200_000).reshape(-1, 4) / 8
    assert_same(ravel.eval(json.dumps(table.tolist())), table)
    steps = "\n".join(f"v{i + 1} = v{i} + 1" for i in range(30_000))
    assert run(f"v0 = 0\n{steps}") == 30_000
    fields = ", ".join(f"k{i}: {i}" for i in range(30_000))
    assert run(f"r = {{{fields}}}; {{...r, k7: 0}}.k29999") == 29_999


@pytest.mark.parametrize(("by", "axis"), [(1, 0), (-7, 0), (0, 1), (301, 1), (-(2**63), -1)])
def test_a_rotation_inside_a_chain(by, axis):
    x = np.arange(1500).reshape(5, 300)
    expected = np.roll(x, -by % x.shape[axis], axis)
    assert_same(ravel.eval("rotateAxis(x, by, axis)", x=x, by=by, axis=axis), expected)
    assert_same(ravel.eval("T(rotateAxis(x, by, axis) - x)", x=x, by=by, axis=axis), (expected - x).T)


@pytest.mark.parametrize(
    ("program", "place"),
    [
        ("f = x => x % 0\ng = x => f(x) + 1\nsum(g(arange(1000)))", "line 1, column 12"),
        ("x = arange(1000)\nsum(1 + x + 9223372036854775000 + 1)", "line 2, column 11"),
        ("x = [1, null]\nsum(x == 1 ? 0 : x + 1) + 1", "line 2, column 20"),
        ("sum(mapDeep(x => x + 1, 1, [[1], [2, 3]]), axis=0)", "line 1, column 1"),
    ],
)
def test_a_fused_fault_is_shown_at_its_own_operator(program, place):
    with pytest.raises((ValueError, TypeError, OverflowError), match=f"at {place}\n"):
        ravel.eval(program)
