"""Offsets against lists of separate rows, and marked rows against NumPy on one row at a time."""

import itertools
import json
import pickle

import numpy as np
import pytest
import ravel
from hypothesis import assume, given
from hypothesis import strategies as st
from ravel._table import rows as table


def nested(depth):
    return st.lists(st.integers(-4, 9) if depth == 1 else nested(depth - 1), max_size=4)


def both_forms(rows):
    """A long list is stored as offsets, and so is a slice of it. A list inside another is not."""
    filler = [1]
    while depth_of(filler) < depth_of(rows) - 1:
        filler = [filler]
    packed = ravel.asarray(rows + [filler, filler * 2] * 16)[: len(rows)]
    return packed, ravel.eval("x[0]", x=[rows, None])


def depth_of(value):
    return 1 + max(map(depth_of, value), default=0) if isinstance(value, list) else 0


def plain(value):
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    return value.tolist() if isinstance(value, ravel.Array) else "f" if callable(value) else value


def outcome(program, **inputs):
    try:
        return json.dumps(plain(ravel.eval(program, **inputs)))
    except (ValueError, TypeError, IndexError, OverflowError, MemoryError):
        return "error"


PROGRAMS = """r; r * 2 + r; -r / 2; r > 1 ? r : 0; r != 0 ? 12 % r : -1; 12 % r; r + [1]; cast(r, 'u8'); r == 'a'
[shape(r), size(r), rank(r), isEmpty(r)]; lengths(r); r[k]; r[k:]; r[::-1]; r[[k, 0]]; r[lengths(r) > 1]; r[:, :k]
r[:, 0]; r[k, 0]; r[k][0]; r[r > 0]; vectorize(r); vectorize(r, abs(k)); reverseDeep(r); reverseDeep(r, abs(k))
reduceDeep(r, add); reduceDeep(r, max); reduceDeep(r, sub, init=1); reduceDeep(r, (a, b) => a * 2 + b, init=0)
reduceDeep(r, add, 2); mapDeep(x => x * 2, 2, r); map((a, b) => a - b, r, r); mapDeep(x => size(x), 1, r)
map(x => [x, x], r); take(r, [k, 2]); take(r, [null, k], 7); take(r, [5, k]); drop(r, [k, 1]); concat(r, r)
sum(r); max(r); argmax(r); cumsum(r); sum(r, axis=-1); sort(r, axis=k); unique(r); [r, r]; {r}.r; text(r)
atArray([5, 6, 7, 8, 9], r % 5); equalsDeep(r, r + 0); x = r\\n x[k] = [1, 2, 3]\\n x; x = r\\n x[k][0] = 3\\n [x, r]
n = 0\\n for (row of r) n += size(row)\\n n; f = i => r[i]\\n f(k); r > 0 && 6 % r == 0; r + r[::-1]"""


@given(st.one_of(nested(2), nested(3), nested(4)), st.integers(-3, 3))
def test_offsets_give_what_separate_rows_give(rows, k):
    assume(not ravel.is_empty(rows))
    packed, separate = both_forms(rows)
    for program in PROGRAMS.replace("\n", "; ").split("; "):
        program = program.replace("\\n", "\n")
        assert outcome(program, r=packed, k=k) == outcome(program, r=separate, k=k), program


@pytest.mark.parametrize("row", table(), ids=lambda row: row.name)
def test_every_function_takes_offsets_in_every_place(row):
    if row.name in ("show", "random", "randomNormal", "permutation"):
        return
    packed, separate = both_forms([[1, 0], [], [2, 1, 1]])
    marked = ravel.partition([1, 0, 0, 1], [2, 2])
    for count in range(1, min(len(row.parameters.split(",")), 3) + 1):
        for arguments in itertools.product(["r", "1", "[1, 0, 1]", "add", "{r}"], repeat=count):
            if "r" in arguments or "{r}" in arguments:
                program = f"{row.name}({', '.join(arguments)})"
                # Adding 0 gives a list that no earlier call has given cells.
                assert outcome("r = r + 0; " + program, r=packed) == outcome(program, r=separate), program
                assert outcome("r = r + 0; " + program, r=marked) == outcome(program, r=marked), program


SHAPES = {
    "short": lambda rng: rng.integers(1, 17, 700),
    "equal": lambda rng: np.full(50, 6),
    "mixed": lambda rng: rng.choice([1, 2, 255, 256, 900], 30),
    "batches": lambda rng: rng.integers(1, 3, 17_000),
}


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_row_gets_what_it_would_alone(shape, dtype):
    rng = np.random.default_rng(1)
    lengths = SHAPES[shape](rng)
    values = (rng.normal(size=lengths.sum()) * 50).astype(dtype)
    rows = np.split(values, lengths.cumsum()[:-1])
    chosen = [0, len(rows) - 1, *rng.integers(0, len(rows), 25)]
    for name in "sum mean std min argmax median cumsum sort argsort softmax logSumExp countNonzero".split():
        got = ravel.eval(f"{name}(partition(v, n) * 1, axis=1)", v=values, n=lengths)
        for i in chosen:
            alone = np.asarray(ravel.eval(f"{name}(v * 1, axis=0)", v=rows[i]))
            np.testing.assert_allclose(np.asarray(got[i]), alone, rtol=1e-6 * (name == "logSumExp"), strict=True)
    sums = ravel.sum(ravel.partition(values, lengths), axis=1)
    np.testing.assert_allclose(sums, np.add.reduceat(values.astype(float), lengths.cumsum() - lengths), rtol=1e-6)


@given(nested(2).filter(len))
def test_marked_rows_follow_python_lists(rows):
    r = ravel.ragged(rows)

    def check(program, expected):
        assert ravel.eval(program, r=r).tolist() == expected, program

    check("r[r > 0]", [[x for x in row if x > 0] for row in rows])
    check("r[r < 0] = 0; r", [[max(x, 0) for x in row] for row in rows])
    check("r - sum(r, axis=1, keepdims=true)", [[x - sum(row) for x in row] for row in rows])
    check("take(r, [null, -3], 7)", [([7] * 3 + row)[-3:] for row in rows])
    check("r[::-1, 1:3]", [row[1:3] for row in rows[::-1]])
    check("r[0] = [1, 2, 3]; r[-1] = concat(r[-1], [4]); lengths(r)[-1]", len(([[1, 2, 3], *rows[1:]])[-1]) + 1)
    check("concat(r, [[1], [2]], r)", [*rows, [1], [2], *rows])
    check("shape(r)", [len(rows)])
    for kept in "r * 2|r[:]|r[[0]]|sort(r)|reverseDeep(r)|drop(r, [0])|mapDeep(x => x, 1, r)|concat(r, r)".split("|"):
        check(f"s = {kept}; size(lengths(s[s > 99])) == size(s)", True)
    assert pickle.loads(pickle.dumps(r))[r > 0].tolist() == r[r > 0].tolist()


def test_rows_hold_boxes_strings_tables_and_rows():
    boxes = np.arange(12.0).reshape(3, 4)
    frames = ravel.partition(boxes, [2, 0, 1])
    assert ravel.sum(frames, axis=1).tolist() == [boxes[:2].sum(0).tolist(), [0] * 4, boxes[2].tolist()]
    assert ravel.eval("f[f[:, :, 0] > 3]", f=frames).tolist() == [[boxes[1].tolist()], [], [boxes[2].tolist()]]
    words = ravel.partition(["b", "a", "c"], [2, 1])
    assert ravel.sort(words).tolist() == [["a", "b"], ["c"]]
    assert ravel.eval("w[w != 'a']", w=words).tolist() == [["b"], ["c"]]
    deep = ravel.ragged([[[1], [2, -3]], [], [[4, 5]]])
    assert ravel.sum(deep, axis=2).tolist() == [[1, -1], [], [9]]
    assert ravel.eval("d[d > 1] - max(d, axis=2, keepdims=true)", d=deep).tolist() == [[[], [0]], [], [[-1, 0]]]
    assert plain(ravel.partition({"a": [1, 2], "b": ["x", "y"]}, [0, 2])) == {"a": [[], [1, 2]], "b": [[], ["x", "y"]]}


def test_partition_shows_its_values():
    values = np.arange(5)
    rows = ravel.partition(values, [2, 3])
    values[4] = 9
    assert rows.tolist() == [[0, 1], [2, 3, 9]]


def test_rows_may_be_fused_explained_and_enclosed():
    values, lengths = np.ones(100_000), [1, 99_999]
    rows = ravel.partition(values, lengths)
    assert ravel.fuse(lambda v: ravel.sum(ravel.partition(v, lengths) * 2, axis=1))(values).tolist() == [2, 199_998]
    assert ravel.fuse(lambda r, v: r * 2 + ravel.sum(v))(rows, values)[0].tolist() == [100_002]
    assert ravel.eval("r = r * 2; mapDeep(x => x + r[0], 1, zeros([99, 1]))", r=rows).tolist() == [[2]] * 99
    assert ravel.compile("r => r * 2 + 1").explain(rows)


def test_appending_rows_leaves_what_was_kept():
    got = ravel.eval("""
        r = ragged([[0]]); kept = r; doubled = r; row = r[0]
        for (i of arange(1, 300)) {
            r = concat(r, [arange(i % 4) + i])
            if (i == 100) { kept = r; kept = concat(kept, [[-1]]) }
            if (i == 150) doubled = r * 2
            if (i == 202) row = r[-1]
        }
        {r, kept, doubled: concat(doubled, [[0.5]]), row}""")
    rows = [[0]] + [list(range(i, i + i % 4)) for i in range(1, 300)]
    assert got["r"].tolist() == rows
    assert got["kept"].tolist() == [*rows[:101], [-1]]
    assert got["doubled"].tolist() == [[2 * x for x in row] for row in rows[:151]] + [[0.5]]
    assert got["row"].tolist() == rows[202]
