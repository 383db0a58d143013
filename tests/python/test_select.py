"""Masks, indices, subarray, set, brackets and replicateAxis, against NumPy and plain Python on nested lists."""

import numpy as np
import pytest
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import LAYOUTS, NUMPY, arrays, arrays_with_axis, assert_same, laid_out, name_of, ragged, shapes

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
index_dtypes = st.sampled_from(["i64", "i32", "i16", "f64"])
layouts = st.sampled_from([layout for layout in LAYOUTS if layout != "broadcast"])


@st.composite
def masks(draw, shape):
    return laid_out(draw(seeds).random(shape) < draw(st.sampled_from([0.5, 0.02, 0.98, 0, 1])), draw(layouts))


@st.composite
def indices(draw, length, shape):
    values = draw(seeds).integers(-length * draw(st.booleans()), max(length, 1), shape if length else (0,) * len(shape))
    return laid_out(values.astype(NUMPY[draw(index_dtypes)]), draw(layouts))


@st.composite
def values_for(draw, x, shape):
    """An array of the dtype of x that broadcasts to `shape`."""
    shape = tuple(1 if draw(st.integers(0, 3)) == 0 else side for side in shape)
    return draw(arrays(name_of(x.dtype), shape[draw(st.sampled_from([0, 0, 1, 2, 9])) :]))


def plain(value):
    return value.tolist() if isinstance(value, ravel.Array) else value


def as_text(x):
    return np.asarray(x).astype(str).tolist()


@given(arrays_with_axis(), st.data())
def test_masks(x_and_axis, data):
    x, axis = x_and_axis
    first = axis % x.ndim
    mask = data.draw(masks(x.shape[first : data.draw(st.integers(first + 1, x.ndim))]))
    where = (slice(None),) * first + (mask,)
    assert_same(ravel.eval("booleanMask(x, m, axis)", x=x, m=mask, axis=axis), x[where])

    updates = data.draw(values_for(x, x[where].shape))
    inputs, want = {"x": x, "m": mask, "u": updates, "axis": axis}, x.copy()
    want[where] = np.broadcast_to(updates, x[where].shape)
    assert_same(ravel.eval("booleanMaskUpdate(x, m, u, axis)", **inputs), want)
    if updates.shape in (x[where].shape, x[where].shape[first:]):
        assert_same(ravel.eval("booleanMaskUpdate(x, m, u, axis, false)", **inputs), want)
    else:
        with pytest.raises(ValueError, match="broadcast"):
            ravel.eval("booleanMaskUpdate(x, m, u, axis, false)", **inputs)


@given(arrays(shape=shapes(min_rank=1)))
def test_nonzero(x):
    assert_same(ravel.eval("nonzero(x)", x=x), np.flatnonzero(x) if x.ndim == 1 else np.argwhere(x))


@given(arrays_with_axis(), shapes(min_rank=1, max_rank=2, max_size=70), st.data())
def test_gather(x_and_axis, shape, data):
    x, axis = x_and_axis
    i = data.draw(indices(x.shape[axis], shape))
    assert_same(ravel.eval("gather(x, i, axis)", x=x, i=i, axis=axis), np.take(x, i.astype(int), axis))
    i = data.draw(indices(len(x), shape))
    assert_same(ravel.eval("atArray(x, i)", x=x, i=i), x[i.astype(int)])


@given(arrays_with_axis(shape=shapes(min_rank=1, min_side=1)), st.sampled_from([0, 1, 3, 40]), st.data())
def test_gather_along(x_and_axis, count, data):
    x, axis = x_and_axis
    shape = [data.draw(st.sampled_from([side, side, 1 if side > 1 else 2])) for side in x.shape]
    shape[axis] = count
    i = data.draw(indices(x.shape[axis], tuple(shape)))
    want = np.take_along_axis(x, i.astype(int), axis)
    assert_same(ravel.eval("gatherAlong(x, i, axis)", x=x, i=i, axis=axis), want)


@given(arrays_with_axis(), seeds, st.sampled_from([2, 4, 40]), index_dtypes)
def test_replicate(x_and_axis, rng, stop, dtype):
    x, axis = x_and_axis
    counts = rng.integers(0, stop, x.shape[axis])
    for c in (counts.astype(NUMPY[dtype]), counts > 0, np.asarray(stop - 1)):
        assert_same(ravel.eval("replicateAxis(x, c, axis)", x=x, c=c, axis=axis), np.repeat(x, c.astype(int), axis))


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=40), st.booleans(), st.sampled_from([int, str]))
def test_replicate_pads(counts, inserted, kind):
    items = [kind(i + 1) for i in range(sum(count >= 0 or not inserted for count in counts))]
    want, remaining = [], iter(items)
    for count in counts:
        item = next(remaining) if count >= 0 or not inserted else None
        want += [item] * count if count >= 0 else [kind(-1)] * -count
    assert plain(ravel.eval("replicateAxis(x, c, 0, p)", x=items, c=counts, p=kind(-1))) == want


@st.composite
def brackets(draw, shape):
    """The text of some subscripts, the array `i` that one may name, and the flat positions that they select."""
    positions, texts, i, axis = np.arange(np.prod(shape, dtype=int)).reshape(shape), [], None, 0
    bounds = st.none() | st.integers(-70, 70)
    for length in shape:
        kind = draw(st.sampled_from(["all", "slice", "position", "list", "mask"]))
        before = (slice(None),) * axis
        if kind == "position" and length:
            position = draw(st.integers(-length, length - 1))
            positions, text = positions[(*before, position, ...)], str(position)
        elif kind in ("list", "mask") and i is None:
            i = draw(masks((length,)) if kind == "mask" else indices(length, draw(shapes(1, 2, max_size=40))))
            positions, text, axis = positions[(*before, i if kind == "mask" else i.astype(int))], "i", axis + i.ndim
        else:
            parts = [None] * 3
            if kind == "slice":
                parts = [draw(bounds), draw(bounds), draw(st.sampled_from([None, 2, -1, -3]))]
            text = ":".join("" if part is None else str(part) for part in parts)
            positions, axis = positions[(*before, slice(*parts))], axis + 1
        texts.append(text)
        if draw(st.integers(0, 7)) == 0:
            positions, axis = np.expand_dims(positions, axis), axis + 1
            texts.append("newaxis")
    return ", ".join(texts).replace("::, ", "..., ", int(texts[0] == "::")), i, positions


def assigned(x, positions, value):
    flat = x.flatten()
    flat[positions.ravel()] = np.broadcast_to(value, positions.shape).ravel()
    return flat.reshape(x.shape)


@given(arrays(shape=shapes(min_rank=1)), st.data())
def test_brackets(x, data):
    text, i, positions = data.draw(brackets(x.shape))
    assert_same(ravel.eval(f"x[{text}]", x=x, i=i), x.ravel()[positions])
    value = data.draw(values_for(x, positions.shape))
    for start in ("y = x", "y = where(true, x, x)"):  # borrowed, and then held by nobody else
        assert_same(ravel.eval(f"{start}; y[{text}] = v; y", x=x, i=i, v=value), assigned(x, positions, value))


@given(arrays("i32", shapes(min_rank=1, min_side=1, max_size=200)), st.data())
def test_strings_are_indexed_like_numbers(x, data):
    text, i, positions = data.draw(brackets(x.shape))
    assert plain(ravel.eval(f"x[{text}]", x=as_text(x), i=i)) == as_text(x.ravel()[positions])
    if positions.size:
        value = data.draw(values_for(x, positions.shape))
        got = ravel.eval(f"x[{text}] = v; x", x=as_text(x), i=i, v=as_text(value))
        assert plain(got) == as_text(assigned(x, positions, value))


@given(arrays(shape=shapes(min_rank=1, max_size=1100)), st.data())
def test_subarray_and_set(x, data):
    positions, inputs = np.arange(x.size).reshape(x.shape), {}
    for axis in reversed(range(data.draw(st.integers(1, x.ndim)))):
        length = x.shape[axis]
        lists = st.integers(0, 5).flatmap(lambda count, length=length: indices(length, (count,)))
        s = data.draw(st.none() | masks((length,)) | lists | (indices(length, ()) if length else st.none()))
        if s is not None:
            positions = np.take(positions, np.flatnonzero(s) if s.dtype == bool else s.astype(int), axis)
        inputs[f"s{axis}"] = s
    selectors, positions = f"[{', '.join(sorted(inputs))}]", np.asarray(positions)
    assert_same(ravel.eval(f"subarray(x, {selectors})", x=x, **inputs), x.ravel()[positions])
    value = data.draw(values_for(x, positions.shape[::-1])).T
    want = assigned(x, positions, value.reshape(value.shape + (1,) * (positions.ndim - value.ndim)))
    assert_same(ravel.eval(f"y = set(x, {selectors}, v); y", x=x, v=value, **inputs), want)


PREDICATES = {
    "null": lambda item, index: True,
    "(x, i) => i % 2 == 0": lambda item, index: index % 2 == 0,
    "(x, i) => size([i]) == 1 && i > 0": lambda item, index: index > 0,
    "x => x > 0": lambda item, index: item > 0,
    "(x, i) => x > i": lambda item, index: item > index,
    "x => sum(x) > 0": lambda item, index: item > 0,
}
ON_INDEX = list(PREDICATES)[:3]


def kept(x, selectors):
    if not selectors:
        return x
    return [kept(item, selectors[1:]) for i, item in enumerate(x) if PREDICATES[selectors[0]](item, i)]


def filled(x, selectors, atom):
    if not isinstance(x, list):
        return atom
    keeps = PREDICATES[selectors[0] if selectors else "null"]
    return [filled(item, selectors[1:], atom) if keeps(item, i) else item for i, item in enumerate(x)]


@given(
    arrays("i32", shapes(2, 2, max_size=100), "small").map(np.ndarray.tolist)
    | st.lists(st.lists(st.integers(-9, 9), max_size=5), min_size=1, max_size=5),
    st.sampled_from(ON_INDEX),
    st.sampled_from(list(PREDICATES)),
)
def test_function_selectors(rows, outer, inner):
    rows = rows or [[]]
    assert plain(ravel.eval(f"subarray(x, [{outer}, {inner}])", x=rows)) == kept(rows, [outer, inner])
    assert plain(ravel.eval(f"y = set(x, [{outer}, {inner}], 50); y", x=rows)) == filled(rows, [outer, inner], 50)


@given(ragged(), st.sampled_from(ON_INDEX))
def test_ragged_items(x, selector):
    assert plain(ravel.eval(f"subarray(x, [{selector}])", x=x)) == kept(x, [selector])
    assert plain(ravel.eval(f"y = set(x, [{selector}], 50); y", x=x)) == filled(x, [selector], 50)
    assert plain(ravel.eval("x[::-2]", x=x)) == x[::-2]
    assert plain(ravel.eval("replicateAxis(x, 2)", x=x)) == [item for item in x for _ in range(2)]
