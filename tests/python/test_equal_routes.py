"""The language's quick routes against its general one: unboxed numbers, updates in place, and lambdas run whole."""

import itertools

import numpy as np
import pytest
import ravel

# All that a program can tell about an array, down to whether it is weak.
DESCRIBE = "describe = v => dtype(v) == 'any' ? text(v) : text([v, dtype(v), shape(v), dtype(v * cast(1, 'f32'))])\n"


def outcome(program, **inputs):
    """A description, or an error's kind and first line. A syntax error is the test's own, and is raised."""
    script = ravel.compile(DESCRIBE + program)
    try:
        return script(**inputs)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        return type(error), str(error).splitlines()[0]


def assert_same_in_a_loop(start, statement, result="describe(v)", **inputs):
    """A loop tries each statement on unboxed numbers first. Statements that stand alone never are."""
    alone = outcome(f"{start}; {statement}; {statement}; {result}", **inputs)
    looped = outcome(f"{start}; for (turn of arange(2)) {{ {statement} }}; {result}", **inputs)
    assert looped == alone, (start, statement)


NUMBERS = ["0", "-3", "2.5", "NaN", "true", "false", "2 ** 62", "cast(7, 'i32')", "cast(200, 'u8')", "cast(0.1, 'f32')"]
OTHERS = ["cast(2, 'f64')", "cast(3, 'u64')", "cast(3, 'f16')", "complex(1, 2)", "'a'", "null", "[1, 2]", "{k: 1}"]
FORMULAS = [f"a {sign} b" for sign in "+ - * / % ** <= >= == && || & <<".split()]
FORMULAS += [f"{name}(a, b)" for name in "and or xor min floorDiv atan2".split()]
FORMULAS += ["clip(a, b, 5)", "a ? b : 1", "!a", "abs(a, b)", "max(a, y=b)", "cast(a, b)", "size(a) + shape(b)[0]"]


@pytest.mark.parametrize("formula", FORMULAS)
def test_arithmetic_in_a_loop(formula):
    for a, b in itertools.product(NUMBERS + OTHERS, repeat=2):
        assert_same_in_a_loop(f"a = {a}; b = {b}", f"v = {formula}")


@pytest.mark.parametrize("dtype", "bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 c64 i65".split())
def test_casts_in_a_loop(dtype):
    for a in [*NUMBERS, "1e30", "-1e30", "-0.9"]:
        assert_same_in_a_loop(f"a = {a}", f"v = cast(a, '{dtype}')")


HOLDERS = [
    "[[1, 2], [3, 4]] + 0",
    "cast([5, 6, 7], 'f32')",
    "T([[1, 2], [3, 4]] + 0)",
    "[[1, 2], [3]]",
    "ragged([[1, 2], [3]])",
    "[1, 'a', [2]]",
    "{k: [1, 2] + 0, n: 3 + 0, z: complex(1, 2), s: 'a', r: {k: 1}}",
    "lent",
    "5",
]
PATHS = "[0] [-1] [-9] [9] [0.0] [0.5] [true] [0,1] [0][1] [0][0][0] [1:] [0,:] ['k'] ['q'] .k .n .z .s .q".split()
PATHS += [".k[1]", ".r.k", "[cast(1, 'u8')]", "[null]", "[[0]]"]


@pytest.mark.parametrize("holder", HOLDERS)
def test_subscripts_in_a_loop(holder):
    lent = np.array([1, 2, 3])
    for path in PATHS:
        for read in f"x{path}", f"shape(x){path}", f"size(x{path})", f"size(shape(x{path}))":
            assert_same_in_a_loop(f"x = {holder}", f"v = {read}", lent=lent)
        for change, shared in itertools.product(["= 8", "= 0.5", "+= 1", "= 'b'"], ["0", "x"]):
            assert_same_in_a_loop(
                f"x = {holder}; old = {shared}", f"x{path} {change}", "describe(x) + text(old)", lent=lent
            )
    assert lent.tolist() == [1, 2, 3]


MANY = [f"n{i}" for i in range(70)]
STATEMENTS = [
    "[a, b] = [b, a + b]; v = a",
    "[a, b] = [a + 0.5, b]; v = b",
    "[a, [b, v]] = [b, [a, a]]",
    "[a, b, v] = [b, a]",
    "v = 0; for ([p, q] of [[1, 2], [3, 4]]) v += p * q",
    "v = 0; for (p of cast([1, 2], 'f16')) v += p",
    "v = 0; for (p of arange(a, 9, b)) v += p",
    "v = 0; for (p of arange(0.5, 3)) v += p",
    "v = 0; for (p of arange(stop=3)) v += p",
    "v = 0; for (p of arange(1, 2, 3, 4)) v += p",
    "v = 0; for (p of arange(3) * 2) v += p",
    "arange = n => [n]; v = 0; for (p of arange(3)) v += p",
    "f = (p, q) => q == null ? p : p + q; v = f(a) + f(a, b) + f(a, b, 9) + f(q=a, p=b)",
    "f = p => { s = 0; for (k of arange(p)) s += k; return s }; v = f(b + 2)",
    "f = p => { w = 'text'; return p + 1 }; v = f(a)",
    "v = a(b)",
    "v = missing(b)",
    "v = missing + 1",
    "missing[0] = 1; v = 0",
    "a += 1; a[0] = 1; v = a",
    "v = " + "(a + " * 70 + "b" + ")" * 70,
    "".join(f"{name} = a + {i}; " for i, name in enumerate(MANY)) + "v = " + " + ".join(MANY),
    f"f = ({', '.join(MANY)}) => n0 + n69; v = f({', '.join('ab' * 35)})",
]


@pytest.mark.parametrize("statement", STATEMENTS, ids=lambda statement: statement[:40])
def test_statements_in_a_loop(statement):
    assert_same_in_a_loop("a = 1; b = 2", statement)


GROWN = {
    "x = [1]": "x = concat(x, 2)",
    "x = [[1, 2]]": "x = concat(x, [[3, 4]])",
    "x = [[1], [2]]": "x = concat(x, [[3], [4]], axis=1)",
    "x = ['a']": "x = concat(x, 'b')",
    "x = [['a', 'b']]": "x = concat(x, [['c', 'd']])",
    "x = [[1, [2]]]": "x = concat(x, [[3, [4]]])",
    "x = ragged([[1], [2, 3]])": "x = concat(x, [[4]])",
    "x = {a: [1], b: ['p']}": "x = concat(x, {a: [2], b: ['q']})",
}
TRIMS = ["x", "x[1:]", "x[:-1]", "x[::2]", "x[:0]", "x[:, 1:]", "T(x)", "bitcast(x, 'f64')", "view(x, [-1, 1])"]
TRIMS += ["vectorize(x)[1:-1].reshape([-1, 2])", "{...x, a: 1}", "{...x, a: [1]}", "{}"]
ADDED = [
    "5",
    "[5.5]",
    "[[5, 6]]",
    "[[5], [6]]",
    "'z'",
    "[['y', 'z']]",
    "[[5, [6]]]",
    "[[5], [6, 7]]",
    "[]",
    "x",
    "lent",
]
ADDED += ["{a: [5], b: ['z']}", "{b: 'z', a: 5}", "{a: [5, 6], b: ['z']}", "{a: {k: 1}, b: 'z'}", "{a: [5], c: [6]}"]


@pytest.mark.parametrize("start", GROWN)
def test_appending_in_place_gives_what_a_copy_gives(start):
    grow = f"{start}; for (i of arange(40)) {GROWN[start]}"
    for trim, added, axis in itertools.product(TRIMS, ADDED, [0, 1, -3]):
        append = f"concat(x, {added}, axis={axis})"
        copied = outcome(f"{grow}; x = {trim}; y = {append}; describe({{x, y}}.y)", lent=np.arange(2))
        assert outcome(f"{grow}; x = {trim}; x = {append}; describe(x)", lent=np.arange(2)) == copied, (trim, append)


NESTS = [
    "[[1, 2], [3]]",
    "[[1, 2], 'a']",
    "['a', [1, 2]]",
    "[['a'], ['b']]",
    "ragged([[1], [2]])",
    "{k: [1], r: {k: [2]}}",
]
PLACES = ["[0]", "[1]", "[-1]", "[-3]", "[2]", "[1.0]", "[at]", "[[0]]", "[0:1]", "['k']", ".k", ".r", ".r.k", ".q"]
CHANGES = ["concat(PLACE, 9)", "PLACE.concat(9)", "concat(PLACE)", "set(PLACE, [0], 9)", "concat(PLACE, {k: [9]})"]
CHANGES += ["set(PLACE, [item => size(PLACE) > 0], 9)"]


@pytest.mark.parametrize("nest", NESTS)
def test_a_part_that_is_let_go_early_is_never_missed(nest):
    start = f"at = cast(1, 'i32'); x = {nest}"
    for place, change in itertools.product(PLACES, CHANGES):
        value = change.replace("PLACE", f"x{place}")
        held = outcome(f"{start}; old = x; new = {value}; x{place} = new; describe({{x, old}}.x)")
        assert outcome(f"{start}; x{place} = {value}; describe(x)") == held, (place, change)


LAMBDAS = [
    "(p, k = 3) => p * k",
    "p => scaled(p) + scaled(p, 2)",
    "p => A.abs(p)",
    "p => absolute(p)",
    "p => p * options.gain",
    "p => p * options.missing",
    "p => p + size(keys(options))",
    "p => { q = p + 1; get = () => q; return get() }",
    "p => { q = p; q = concat(q, 1); return sum(q) }",
    "p => { if (p > 0) return p; return 0 }",
    "p => max(p, y=1)",
    "p => p.max(1)",
    "p => gain(p)",
    "p => isClose(p, 2)",
    "p => p + table[1]",
    "p => p + size(words)",
    "p => down(3) + p",
    "p => f9(p)",
]


@pytest.mark.parametrize("function", LAMBDAS)
@pytest.mark.parametrize("length", [4, 600])
def test_a_map_gives_what_a_loop_of_calls_gives(function, length):
    start = f"""scaled = (p, k = 3, j = 1) => p * k + j; absolute = abs; gain = 2; options = {{gain}}; table = [1, 2]
    words = split('{"a" * 300}', ''); down = n => n ? down(n - 1) : 1
    f0 = p => p + 1; {"; ".join(f"f{i + 1} = p => f{i}(p)" for i in range(9))}
    x = arange({length}) % 7 - 2; f = {function}"""
    called = outcome(f"{start}; v = []; for (p of x) v = concat(v, f(p)); describe(v)")
    assert outcome(f"{start}; describe(map(f, x))") == called
