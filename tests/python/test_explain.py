"""What `explain` says of each reason to store, and of programs too long to list."""

import numpy as np
import pytest
import ravel

X = np.random.default_rng(0).random((400, 300))

REASONS = {
    "y = exp(x); sort(y + 1) + sort(y * 2) + y": "960,000 bytes: it is still in use",
    "m = max(x, axis=0); m[nonzero(m > 0.99)]": "2,400 bytes: it is still in use",
    "cast(transpose(pad(view(x, [200, 200, 3]), [[1, 1], [1, 1], [0, 0]]), 2, 0, 1), 'f32')": "rows of 606 f64",
    "y = exp(x); sum(y, axis=0)[0] + sum(y, axis=1)[0] + y": "960,000 bytes: several passes read it",
    "sum(sin(exp(x[:, 0]))[:, newaxis, newaxis] * x[:100], axis=0)": "3,200 bytes: it would otherwise be worked",
    "sum(T(x)[:, newaxis] * T(x)[:50], axis=2)": "from an array, 160,000 bytes: it is read many times",
    "cumsum(x * 2, axis=0)[::-1] + 1": "960,000 bytes: each element depends on the one before",
    "view(T(x * 2), [-1]) + 1": "960,000 bytes: it is read in another shape",
    "fft(x * 2)": "from mul (line 1, column 7), 960,000 bytes: it goes straight into the memory of fft",
    "z = sort(x); z[1:] = exp(x[1:]); z": "957,600 bytes: the next step needs its numbers",
    "topK(x, 200)": "stores a record, 1,280,000 bytes: it runs by itself",
    "x[:2, :2] * sum(x[:3, :3])": "run at once, on small arrays: sum, mul\nin all: 0 passes and 0 steps",
}


@pytest.mark.parametrize("program", REASONS)
def test_each_store_has_its_reason(program):
    assert REASONS[program] in ravel.compile(program).explain(x=X)


@pytest.mark.parametrize(
    "program",
    ["vectorize(T(x))", "view(T(x + 1), [-1])", "reshape([120000], T(x))", "ragged(T(x))", "T(x).reshape([-1])"],
)
def test_a_reshape_that_copies_is_counted_once(program):
    assert ravel.compile(program).explain(x=X).endswith(f"which store {X.nbytes:,} bytes")


def test_a_reshape_that_is_called_alone_counts_only_a_copy():
    assert ravel.vectorize.explain(X.T).endswith(f"which store {X.nbytes:,} bytes")
    assert ravel.vectorize.explain(X).endswith("which store 0 bytes")


def test_a_function_that_is_explained_alone_has_no_place():
    lines = ravel.softmax.explain(X).splitlines()
    assert lines[0] == "1. pass: softmax" and not any("line" in line for line in lines)
    assert lines[-1] == "in all: 1 pass and 0 steps, which store 960,000 bytes"


def test_a_pass_names_only_so_many_functions():
    names = "sin cos tan tanh exp log sqrt abs neg erf asin acos atan sinh cosh asinh acosh atanh expm1 log1p log2"
    calls = "".join(f"{name}(" for name in f"{names} log10 floor ceil round sigmoid".split())
    first = ravel.compile(calls + "x" + ")" * calls.count("(")).explain(x=X).splitlines()[0]
    assert first.startswith("1. pass: sigmoid, round, ceil, ") and first.endswith(", ...")


def test_a_long_list_is_cut_but_wholly_counted():
    lines = ravel.compile("for (n of arange(1100, 1350)) y = sort(x[:n])").explain(x=X.ravel()).splitlines()
    assert "and 50 more" in lines
    assert lines[-1] == f"in all: 0 passes and 250 steps, which store {8 * sum(range(1100, 1350)):,} bytes"
