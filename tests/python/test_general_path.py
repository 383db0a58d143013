"""The list-by-list path gives what the dense path does, errors included. Each test reaches it in a different way."""

import numpy as np
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import arrays, axes, shapes

SMALL = {"min_rank": 1, "max_rank": 3, "min_side": 1, "max_size": 40}

# In each program, x has an axis k, whose length is n. `lane` is a vector of x's atoms, and `one` is one of them.
MOVES = [
    "[shape(x), size(x), rank(x), isEmpty(x)]",
    "first(x)",
    "T(x)",
    "transpose(x, rotateAxis(arange(size(shape(x))), c))",
    "transpose(x, 0 * shape(x))",
    "reverseAxis(x, k)",
    "reverseDeep(x, abs(c))",
    "rotateAxis(x, c, k)",
    "rotateAxis(x, by, k)",
    "shiftAxis(x, c, k)",
    "shiftAxis(x, by, k, one)",
    "concatAxis(abs(k), x, reverseDeep(x))",
    "concatAxis(k + 0.5, x, reverseDeep(x))",
    "concat(x, reverseDeep(x), axis=k)",
    "stack(x, reverseDeep(x), axis=k)",
    "replicateAxis(x, c, k)",
    "replicateAxis(x, (arange(n) + c) % 4 - 1, k, one)",
    "replicateAxis(x, concat(-2, arange(n)), k)",
    "reshape([3, abs(c)], x)",
    "view(x, [-1, n])",
    "squeeze(x)",
    "vectorize(x, abs(c))",
    "windows(x, 2, 2, k)",
    "sliceDeep(x, [c, [k, c]])",
    "take(x, [c, k])",
    "drop(x, [k, c])",
    "pad(x, [1, 2])",
    "pad(x, [1, 2], mode='reflect')",
    "atArray(x, [[0], [c]])",
    "gather(x, [c, 0], k)",
    "gatherAlong(x, argsort(x, k), k)",
    "subarray(x, [null, [k, 0]])",
    "subarray(x, [(item, i) => i != c, 0])",
    "set(x, [[0, c]], one)",
    "set(x, [null, k], x[:, 0])",
    "booleanMask(x, arange(n) != c, k)",
    "booleanMask(x, x == one)",
    "booleanMaskUpdate(x, arange(n) != c, one, k)",
    "booleanMaskUpdate(x, x != one, reverseDeep(x[x != one]), broadcast=false)",
    "where(x == one, reverseDeep(x), x)",
    "[min(x), max(x, axis=k), min(x, one)]",
    "[sort(x, k), unique(x), topK(x, 1, k).values]",
    "[reduceAxis(x, max, k), scanAxis(x, min, k), scanAxisLast(x, max, k, one), reduceDeep(x, min), reduceAll(x, max)]",
    "[map(max, x, reverseDeep(x)), mapScalar(x, min, one), outer(x, lane, max), inner(x, T(x), min, max)]",
]
SEARCHES = [
    "[x == one, x != one, x < one, x >= reverseDeep(x)]",
    "[equalsDeep(x, x), equalsDeep(x, reverseDeep(x))]",
    "[member(x, lane), indexOfArray(lane, x), lastIndexOfArray(lane, x), searchSorted(sort(lane), x)]",
    "[findArray(x, lane[:2]), findArray(x, x[:2]), findArray(x, one, ge)]",
    "[sortIndex(x), sortIndexDesc(x), argsort(x, k), topK(x, 1, k).indices]",
    "[argmin(x), argmax(x, axis=k), argmin(x, axis=k, keepdims=true)]",
    "inner(x, T(x), add, eq)",
]
ARITHMETIC = [
    "[x + c, x - lane[0], x * x, x / 4, x % 3, x ** 2, floorDiv(x, 2), -x, abs(x), sign(x), clip(x, k, 2), sqrt(x)]",
    "[x && c, or(x, 0), xor(x, c), !x, x & 5, x | 2, x ^ 1, x << 2, x >> 1, round(x), isNaN(x), cast(x, 'u8')]",
    "[sum(x), prod(x, axis=k), mean(x, axis=k), std(x), any(x, axis=k), all(x), cumsum(x, axis=k), cumsum(x)]",
    "[reduceAxis(x, add, k, c), reduceAxis(x, sub, k), reduceDeep(x, mul, abs(c)), reduceAll(x, (a, b) => b - a)]",
    "[scanAxis(x, add, k), scanAxis(x, sub, k, c), scanAxisLast(x, (a, b) => b - a, k), scanAxis(x, add, 0, null, 1)]",
    "[inner(x, T(x), add, mul), inner(x, c, max, sub, k, 1), matmul(x, arange(shape(x)[-1]))]",
    "[decode(3, x), encode([2, 2], x), nonzero(x), bincount(lane), quantile(x, 0.3, k)]",
]


def outcome(program, **inputs):
    """The result as nested lists, or None after an error."""
    try:
        return ravel.eval(f"[{program}]", **inputs).tolist()[0]
    except (ValueError, TypeError, IndexError, OverflowError):
        return None


def each(f, value):
    return [each(f, item) for item in value] if isinstance(value, list) else f(value)


def drawn_inputs(data):
    """The atoms, from 0 to 3, and the other arguments."""
    x = data.draw(arrays("i64", shapes(**SMALL), "small")) % 4
    k, c = data.draw(axes(x.ndim)), data.draw(st.integers(-3, 3))
    atoms = {"x": x, "lane": x.ravel()[::-2].copy(), "one": int(x.flat[-1])}
    return atoms, {"k": k, "n": x.shape[k], "c": c, "by": x.sum(axis=k) % 7 - 3}


def boxed(atoms, f):
    return {name: each(f, np.asarray(value).tolist()) for name, value in atoms.items()}


@given(st.data())
def test_strings_behave_as_their_lengths_do(data):
    atoms, others = drawn_inputs(data)
    strings = boxed(atoms, lambda number: "a" * number)
    for program in MOVES + SEARCHES:
        got = each(lambda atom: len(atom) if isinstance(atom, str) else atom, outcome(program, **strings, **others))
        assert got == outcome(program, **atoms, **others), program


@given(st.data())
def test_true_among_numbers_behaves_as_1_does(data):
    atoms, others = drawn_inputs(data)
    mixed = boxed(atoms, lambda number: number == 1 or number)
    for program in MOVES + SEARCHES + ARITHMETIC:
        assert outcome(program, **mixed, **others) == outcome(program, **atoms, **others), program


def test_every_program_can_succeed():
    x = np.array([[0, 1, 2], [3, 1, 2], [1, 0, 3]])
    for program in MOVES + SEARCHES + ARITHMETIC:
        ravel.eval(program, x=x, lane=x[0], one=1, k=1, n=3, c=2, by=x[1])


# What works on the atoms or the last axis of each part, and what must be told to go one level deeper.
ANYWHERE = [
    "x * c - 1",
    "map(v => v > c ? v : -v, x)",
    "outer(x, [1, c], sub)",
    "member(x, [1, c])",
    "indexOfArray([1, c], x)",
    "atArray(arange(7), x % 7)",
    "reduceDeep(x, sub, null, c)",
    "reverseDeep(x)",
    "rotateAxis(x, c, -1)",
    "shiftAxis(x, c, -1)",
    "replicateAxis(x, c, -1)",
    "sort(x)",
    "gather(x, [0, c], -1)",
    "x[..., c::2]",
]
DEEPER = [
    ("concatAxis(0, x, x)", "concatAxis(1, x, x)"),
    ("take(x, [c])", "take(x, [2, c])"),
    ("drop(x, [c])", "drop(x, [0, c])"),
    ("sliceDeep(x, [[c, -1]])", "sliceDeep(x, [0, [c, -1]])"),
    ("subarray(x, [[c, 0]])", "subarray(x, [null, [c, 0]])"),
    ("set(x, [(item, i) => i > c], 0.5)", "set(x, [null, (item, i) => i > c], 0.5)"),
]


@given(st.data(), st.integers(1, 3), st.integers(-3, 3))
def test_each_part_of_a_ragged_list_gives_what_it_does_alone(data, rank, c):
    parts = [data.draw(arrays("i32", shapes(rank, rank, 1, 300), "small")) for _ in "ab"]
    for on_one, on_both in [*zip(ANYWHERE, ANYWHERE, strict=True), *DEEPER]:
        alone = [outcome(on_one, x=part, c=c) for part in parts]
        assert outcome(on_both, x=parts, c=c) == (None if None in alone else alone), on_both
