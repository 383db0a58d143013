"""An array as a condition covers the faults of a lambda's variables, and that changes nothing else about the lambda."""

import numpy as np
import pytest
import ravel

# Values that could fault, and that the lambda's result does not depend on.
UNUSED = [
    "12 % x",
    "x * x",
    "12 % sum(x)",
    "12 % x[:, newaxis]",
    "12 % x[:3]",
    "complex(12 % x, 1)",
    "12 % [x, 1]",
    "12 % partition(x, [1, size(x) - 1])",
]
RESULTS = ["1", "[1, 2]", "'a'", "x + 1", "x[:, newaxis]", "null", "{k: 1}", "partition(x, [1, size(x) - 1])"]
LAMBDAS = ["f = x => { unused = UNUSED; return RESULT }", "second = (a, b) => b; f = x => second(UNUSED, RESULT)"]


@pytest.mark.parametrize("length", [5, 5000, 100_000])
@pytest.mark.parametrize("form", LAMBDAS)
@pytest.mark.parametrize("unused", UNUSED)
def test_a_variable_that_could_fault_leaves_the_result_as_it_is(unused, form, length):
    x = np.arange(length) % 7 + 1
    for result in RESULTS:
        start = form.replace("UNUSED", unused).replace("RESULT", result)
        describe = "text([shape(f(x)), dtype(f(x))])"
        assert ravel.eval(f"{start}; ([true] ? {describe} : '')[0]", x=x) == ravel.eval(f"{start}; {describe}", x=x)


@pytest.mark.parametrize("length", [5, 100_000])
def test_a_single_fault_is_covered_whatever_the_lambda_gives(length):
    program = "f = x => { unused = 12 % sum(x); return 'a' }; chosen ? f(x) : 'b'"
    ones = np.ones(length, np.int64)
    assert ravel.eval(program, x=ones, chosen=[True, False]).tolist() == ["a", "b"]
    assert ravel.eval(program, x=ones * 0, chosen=[False, False]).tolist() == ["b", "b"]
    with pytest.raises(ValueError, match="by zero"):
        ravel.eval(program, x=ones * 0, chosen=[True, False])


# Each has a call of f, which faults where x is 0, and says which values of x reach the call.
CALLS = {
    "x != 0 ? f(x) : -1": {1, 2, 3},
    "x != 1 ? f(x) : -1": {0, 2, 3},
    "x == 0 ? -1 : 2 * (f(x) + 1)": {1, 2, 3},
    "x != 0 && f(x) > 0": {1, 2, 3},
    "x == 0 || f(x) > 0": {1, 2, 3},
    "x == 1 || f(x) > 0": {0, 2, 3},
    "x != 0 ? (x < 3 ? f(x) : 5) : -1": {1, 2},
    "x < 3 ? (x == 0 ? 5 : f(x)) : -1": {1, 2},
    "x < 3 ? (x == 1 ? 5 : f(x)) : -1": {0, 2},
    "x != 0 ? (true ? f(x) : 5) : -1": {1, 2, 3},
    "x != 0 ? (f(x) > 0 ? 4 : 5) : -1": {1, 2, 3},
    "x < 3 ? (f(x) > 0 && x != 0 ? 4 : 5) : -1": {0, 1, 2},
    "x != 0 ? max(x > 1 ? 7 : 0, f(x)) : -1": {1, 2, 3},
    "x != 0 ? through(x) : -1": {1, 2, 3},
    "x != 1 ? through(x) : -1": {0, 2, 3},
    "x < 3 ? checked(x) : -1": {1, 2},
}


@pytest.mark.parametrize("length", [4, 100_000])
@pytest.mark.parametrize("call", CALLS)
def test_a_lambda_whose_result_has_no_elements_to_carry_its_faults(call, length):
    start = """f = x => { unused = 12 % x; return 1 }; through = x => { y = f(x); return y + 1 }
    checked = x => x != 0 ? f(x) : 0"""
    x = np.arange(length) % 4
    for program in call, f"map(x => {call}, x)":
        if 0 in CALLS[call]:
            with pytest.raises(ValueError, match="by zero"):
                ravel.eval(f"{start}; {program}", x=x)
        else:
            singly = [ravel.eval(f"{start}; {call}", x=value).tolist() for value in range(4)]
            np.testing.assert_array_equal(ravel.eval(f"{start}; {program}", x=x), np.array(singly)[x])


@pytest.mark.parametrize("length", [3, 400])
def test_a_lambda_that_ignores_a_faulty_argument_in_an_outer_product_or_a_scan(length):
    x = np.arange(length) % 3
    start = "second = (a, b) => b; step = (y, x) => x != 0 ? second(7 % x, y) + 1 : y"
    np.testing.assert_array_equal(ravel.eval(f"{start}; outer(x, x, step)", x=x), x[:, None] + (x != 0))
    np.testing.assert_array_equal(ravel.eval(f"{start}; scanAxis(x, step)", x=x), np.cumsum(x != 0))


def test_items_of_the_wrong_kind_are_covered_in_a_variable():
    program = "f = v => { unused = v + 1; return RESULT }; x != null && x != 'a' ? f(x) : -1"
    for result, expected in (
        ("v", [1, -1, -1]),
        ("7", [7, -1, -1]),
        ("[7, 8, 9]", [7, -1, -1]),
        ("['p', 'q', 'r']", ["p", -1, -1]),
    ):
        assert ravel.eval(program.replace("RESULT", result), x=[1, None, "a"]).tolist() == expected
