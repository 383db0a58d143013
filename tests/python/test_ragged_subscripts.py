"""Subscripts, masks and conditions on marked rows, against Python's lists."""

import itertools
import json

import numpy as np
import pytest
import ravel

ROWS = [[1, -2, 3], [4], [], [-5, 6], [7, 8, 0, 9]]
FULL = [row for row in ROWS if row]
BOXES = [[[1, 2], [3, 4]], [[5, 6]], [[7, 8], [9, 10], [11, 12]]]
# The same rows as offsets, as separate arrays after an assignment, and as a view of a caller's strided memory.
FORMS = [
    "r = ragged(rows)",
    "r = ragged(rows); r[0] = rows[0]",
    "r = partition(values, lengths(rows))",
]


def run(form, program, rows):
    values = np.repeat(np.array([item for row in rows for item in row]), 2, 0)[::2]
    return json.loads(ravel.eval(f"{form}; {program}", rows=rows, values=values))


class Subscripts:
    def __getitem__(self, key):
        return key if isinstance(key, tuple) else (key,)


def picked(value, key):
    if not key:
        return value
    first, rest = key[0], key[1:]
    if isinstance(first, int):
        return picked(value[first], rest)
    items = value[first] if isinstance(first, slice) else [value[i] for i in first]
    return [picked(item, rest) for item in items]


def assigned(value, key, number):
    if not key:
        return number
    chosen = picked(list(range(len(value))), key[:1])
    chosen = chosen if isinstance(chosen, list) else [chosen]
    return [assigned(item, key[1:], number) if i in chosen else item for i, item in enumerate(value)]


OUTER = ["0", "-1", "9", ":", "1:", "::-1", "::2", "[2, 0]"]
INNER = ["0", "-1", "2", ":", "1:", ":-1", "::-1", "::2"]


def keys(rank):
    for count in range(1, rank + 1):
        for parts in itertools.product(OUTER, *[INNER] * (count - 1)):
            yield ", ".join(parts), eval(f"Subscripts()[{', '.join(parts)}]")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("rows", "rank"), [(ROWS, 2), (FULL, 2), (BOXES, 3)])
def test_subscripts_work_row_by_row(form, rows, rank):
    def check(program, reference, *arguments):
        try:
            expected = reference(rows, *arguments)
        except IndexError:
            with pytest.raises(IndexError):
                run(form, program, rows)
        else:
            assert run(form, program, rows) == expected, program

    for text, key in keys(rank):
        check(f"text(r[{text}])", picked, key)
        if len(key) == rank:
            check(f"r[{text}] = 77; text(r)", assigned, key, 77)


def each(f, rows=ROWS):
    return [[f(x) for x in row] for row in rows]


PROGRAMS = {
    "r[...]": ROWS,
    "r[1:, ...]": ROWS[1:],
    "r[..., 1:]": [row[1:] for row in ROWS],
    "r[r > 0] = -r[r > 0]; r": each(lambda x: -abs(x)),
    "r[r < 0] = [20, 50]; r": each(lambda x: {-2: 20, -5: 50}.get(x, x)),
    "rows[r > 0]": [[x for x in row if x > 0] for row in ROWS],
    "r[mapDeep(row => map(x => x > 0, row), 1, rows)]": [[x for x in row if x > 0] for row in ROWS],
    "rows + r": each(lambda x: 2 * x),
    "old = r; r[1] = [0, 0]; [old, r]": [ROWS, [ROWS[0], [0, 0], *ROWS[2:]]],
    "r = r[1:]; r[0] = [0]; r": [[0], *ROWS[2:]],
    "cast(r, 'u8') > cast(lengths(r), 'u8')[:, newaxis]": [[x > len(row) for x in row] for row in ROWS],
    "real(r * complex(lengths(r), 1)[:, newaxis])": [[x * len(row) for x in row] for row in ROWS],
    "take(r, [2.0, 2])": [[1, -2], [4, 0]],
    "take(r, [2, 2.0])": [[1, -2], [4, 0]],
    "reduceAxis(r, add, 1, 10)": [10 + sum(row) for row in ROWS],
    "reduceAxis(r, add, 0, pad=0)": [sum(column) for column in itertools.zip_longest(*ROWS, fillvalue=0)],
    "reduceAxis(r, (a, b) => concat(a, b), depth=1)": [x for row in ROWS for x in row],
    "scanAxis(r, (a, b) => concat(a, b), depth=1)": list(itertools.accumulate(ROWS)),
    "reduceDeep(r, add, init=[0, 1])": [[sum(row), sum(row) + 1] for row in ROWS],
    "map((x, y) => x - y, r, rows)": each(lambda x: 0),
    "where(r > 0, r, 0)": each(lambda x: max(x, 0)),
    "atArray(['even', 'odd'], r % 2)": each(lambda x: ["even", "odd"][x % 2]),
    "quantile(r[lengths(r) > 0], [0, 1], 1)": [[min(row) for row in FULL], [max(row) for row in FULL]],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_programs_on_rows(form, program):
    *statements, result = program.split("; ")
    assert run(form, "; ".join([*statements, f"text({result})"]), ROWS) == PROGRAMS[program]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("r[r[::-1] > 0]", "lengths of the rows"),
        ("r[r > 0] = r; r", "broadcast"),
        ("r[0] = 5; r", "a row must be a list"),
        ("r[9] = [5]; r", "out of range"),
        ("r[::0]", "step"),
        ("r[:, 0.5:]", "whole|integer"),
        ("rows[rows > 0]", "mark the rows"),
        ("r + zeros([5, 2])", "its own structure"),
    ],
)
def test_what_rows_refuse(form, program, words):
    with pytest.raises((ValueError, IndexError, TypeError), match=words):
        run(form, program, ROWS)


def test_rows_of_boxes_take_a_column_of_boxes():
    for column, change in [
        ("r[:, 0]", lambda row, box: [box[0] - row[0][0], box[1] - row[0][1]]),
        ("lengths(r)", lambda row, box: [x - len(row) for x in box]),
    ]:
        expected = [[change(row, box) for box in row] for row in BOXES]
        assert run(FORMS[0], f"text(r - ({column})[:, newaxis])", BOXES) == expected


# Each divides by its argument, in a variable that its result does not depend on.
DIVIDERS = {
    "x => { unused = 12 % x; return 1 }": lambda x: 1,
    "x => { unused = 12 % x; return x * 2 }": lambda x: 2 * x,
    "x => { a = 12 % x; b = floorDiv(12, x); return a }": lambda x: 12 % x,
    "x => { unused = 12 % x; return r }": lambda x: x,
    "x => { unused = 12 % r; return x }": lambda x: x,
}


@pytest.mark.parametrize("divider", DIVIDERS)
@pytest.mark.parametrize("form", ["r = ragged(rows)", "r = rows", "r = [rows, null][0]"])
@pytest.mark.parametrize("rows", [ROWS, ROWS * 60, [[0, 1, 2] * 100, [3]]], ids=["few", "many", "long"])
def test_a_condition_covers_the_variables_of_a_lambda_on_rows(divider, form, rows):
    start = f"{form}; f = {divider}"
    assert run(start, "text(r != 0 ? f(r) : -1)", rows) == each(lambda x: DIVIDERS[divider](x) if x else -1, rows)
    with pytest.raises(ValueError, match="by zero"):
        run(start, "text(r != 1 ? f(r) : -1)", rows)


@pytest.mark.parametrize("rows", [":", "::-2", "[2, 0]", "[true, false, true]"])
@pytest.mark.parametrize("within", ["0", "1:", ":, -1", "..., 0", "1, 1", "..."])
def test_assigning_within_several_marked_rows_is_as_in_an_array(rows, within):
    x = np.arange(60).reshape(3, 4, 5)
    place = eval(f"np.s_[{rows.title()}, {within}]")
    shape = x[place].shape
    for rank in range(len(shape) + 1):
        tail = shape[len(shape) - rank :]
        v, want = -np.arange(1, np.prod(tail, dtype=int) + 1).reshape(tail), x.copy()
        want[place] = v
        assert ravel.eval(f"r = ragged(x); r[{rows}, {within}] = v", x=x, v=v).tolist() == want.tolist()
    with pytest.raises(ValueError, match="cannot hold"):
        ravel.eval(f"r = ragged(x); r[{rows}, {within}] = 0.5", x=x)
