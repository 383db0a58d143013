"""map, outer and the functions that make arrays, against NumPy and plain Python."""

import numpy as np
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import arrays, assert_same, ragged, shapes

# The same function as one that runs on whole arrays, and as one that is called item by item.
FUNCTIONS = st.sampled_from(["(x, y) => x * 2 - y", "(x, y) => [x * 2 - y][0]"])


def plain(value):
    return value.tolist() if isinstance(value, ravel.Array) else value


def each(f, value, depth=99):
    return [each(f, item, depth - 1) for item in value] if depth and isinstance(value, list) else f(value)


@given(st.data(), shapes(max_size=200), FUNCTIONS)
def test_map_broadcasts_like_numpy(data, shape, f):
    a, b = (data.draw(arrays("i64", tuple(data.draw(st.sampled_from([n, 1])) for n in shape), "small")) for _ in "ab")
    assert_same(ravel.eval(f"map({f}, a, b)", a=a, b=b), a * 2 - b)


@given(arrays(shape=shapes(max_size=40), values="small"))
def test_a_result_that_ignores_its_arguments_fills_the_shape(a):
    assert_same(ravel.eval("map(x => 7, a)", a=a), np.full(a.shape, 7))
    assert_same(ravel.eval("outer([1, 2], a, (x, y) => y)", a=a), np.stack([a, a]))


@given(st.data(), st.integers(0, 3), st.sampled_from(["x - y", "x", "-y", "1"]))
def test_whole_arrays_and_single_items_agree_at_any_depth(data, depth, body):
    a, b = (
        data.draw(arrays("i64", (data.draw(st.sampled_from([1, 2])),) * data.draw(st.integers(0, 3)), "small"))
        for _ in "ab"
    )
    calls = ["outer(a, b, {}, depth)", "mapScalar(a, {}, b, depth)"]
    if min(a.ndim, depth) == min(b.ndim, depth):
        calls.append("mapDeep({}, depth, a, b)")
    for call in calls:
        whole, by_item = (
            ravel.eval(call.format(f"(x, y) => {text}"), a=a, b=b, depth=depth) for text in (body, f"[{body}][0]")
        )
        assert_same(whole, by_item)


@given(ragged(), ragged(max_leaves=6), FUNCTIONS)
def test_ragged_data_keeps_its_structure(a, b, f):
    assert plain(ravel.eval(f"map({f}, a, a)", a=a)) == a
    assert plain(ravel.eval(f"mapScalar(a, {f}, 3)", a=a)) == each(lambda x: x * 2 - 3, a)
    assert plain(ravel.eval(f"outer(a, b, {f})", a=a, b=b)) == each(lambda x: each(lambda y: x * 2 - y, b), a)


@given(ragged(), st.integers(0, 4))
def test_a_depth_stops_the_descent(a, depth):
    assert plain(ravel.eval("mapDeep(x => [x], depth, a)", a=a, depth=depth)) == each(lambda x: [x], a, depth)


@given(shapes(max_size=60))
def test_generate_and_iterate_fill_a_shape(shape):
    sizes = "".join(f", {size}" for size in shape)
    assert_same(ravel.eval(f"iterate(x => x + 1, 0{sizes})"), np.arange(np.prod(shape, dtype=int)).reshape(shape))
    assert_same(ravel.eval(f"generate(() => 1.5{sizes})"), np.full(shape, 1.5))


@given(st.integers(-50, 50), st.integers(-50, 50), st.sampled_from([1, -1, 3, -7, 0.5, -0.25, 0.1]))
def test_arange(start, stop, step):
    assert_same(ravel.eval(f"arange({start}, {stop}, {step})"), np.arange(start, stop, step), atol=1e-11)


def test_random_is_uniform_and_its_seeds_are_unrelated():
    first, second = (np.asarray(ravel.eval(f"random([100000], {seed})")) for seed in (0, 1))
    assert first.min() >= 0 and first.max() < 1
    assert np.abs(np.histogram(first, 10, (0, 1))[0] - 10000).max() < 400
    assert np.abs(np.corrcoef([first[1:], first[:-1], second[1:], second[:-1]]) - np.eye(4)).max() < 0.015
