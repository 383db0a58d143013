"""Folds by a function that makes a term of each item, against the same function called item by item."""

import itertools

import numpy as np
import pytest
import ravel
from strategies import random_array

# Each sees the item through one term, which runs ahead of the accumulator.
TERMS = [
    "a + x * x",
    "(x > 1) + a",
    "a - x",
    "x - a",
    "a * sign(x)",
    "max(a, abs(x))",
    "min(x * 2, a)",
    "a | x >> 1",
    "a && x != 3",
    "a || 6 % x == 5",
    "a > 0 ? a : 6 % x",
    *(f"{test} ? {pick}" for test in ("a > x", "a <= x", "x >= a", "x < a") for pick in ("a : x", "x : a")),
]


@pytest.mark.parametrize("body", TERMS)
def test_terms_give_what_single_steps_do(body):
    def outcome(program, x):
        try:
            return np.asarray(ravel.eval(program, x=x), np.float64)
        except (OverflowError, TypeError, ValueError):
            return np.array(0.5)

    rng = np.random.default_rng(1)
    for dtype, values, shape in itertools.product(["u8", "i32", "f32", "f64"], ["small", "edges"], [(300,), (30, 9)]):
        x = random_array(rng, dtype, shape, values)
        for (call, rest), init in itertools.product([("reduceAxis", ""), ("scanAxis", "[1:]")], ["null", "first(x)"]):
            got, want = (outcome(f"{call}(x, (a, x) => {f}, 0, {init}){rest}", x) for f in (body, f"[{body}][0]"))
            np.testing.assert_array_equal(got, want, f"{call} of {dtype} from {init}")
            if "?" in body:
                np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[want == 0]))
