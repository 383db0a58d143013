"""Rearranging, against NumPy on dense arrays and plain Python on nested lists."""

import json

import numpy as np
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import NUMPY, arrays, arrays_with_axis, assert_same, axes, name_of, ragged, shapes

FULL = shapes(min_rank=1, min_side=1)
rows = st.lists(st.lists(st.integers(-9, 9), max_size=5), min_size=1, max_size=5)


def per_axis(data, x, entries):
    return data.draw(st.lists(entries, min_size=1, max_size=x.ndim))


def on_lists(program, **inputs):
    """The result as nested lists."""
    return ravel.eval(f"[{program}]", **inputs).tolist()[0]


def atoms(value):
    return [atom for item in value for atom in atoms(item)] if isinstance(value, list) else [value]


@given(arrays())
def test_describing(x):
    assert on_lists("shape(x)", x=x) == on_lists("rank(x)", x=x) == list(x.shape)
    assert on_lists("size(x)", x=x) == x.size
    assert on_lists("isEmpty(x)", x=x) == (x.size == 0)
    assert on_lists("equalsDeep(x, y)", x=x, y=x.copy()) == np.array_equal(x, x)


@given(arrays(shape=FULL, values="small"), st.data())
def test_equals_deep_sees_one_changed_element(x, data):
    y = x.astype(np.float64, order="C")
    assert on_lists("equalsDeep(x, y)", x=x, y=y)
    y.flat[data.draw(st.integers(0, x.size - 1))] += 0.5
    assert not on_lists("equalsDeep(x, y)", x=x, y=y)


@given(arrays(shape=shapes(min_side=1)), shapes(max_size=20000))
def test_reshape_cuts_or_repeats(x, shape):
    assert_same(ravel.eval("reshape(s, x)", s=list(shape), x=x), np.resize(x, shape))


@given(arrays(shape=FULL), st.data())
def test_view_squeeze_and_vectorize(x, data):
    assert_same(ravel.eval("view(x, [-1, n])", x=x, n=x.shape[0]), x.reshape(-1, x.shape[0]))
    assert_same(ravel.eval("squeeze(x)", x=x), x.squeeze())
    depth = data.draw(st.integers(0, 5))
    assert_same(ravel.eval("vectorize(x, d)", x=x, d=depth), x.reshape(-1, *x.shape[depth:]))


@given(arrays_with_axis(shape=FULL), st.integers(1, 4), st.data())
def test_windows(case, step, data):
    x, axis = case
    size = data.draw(st.integers(1, min(x.shape[axis], 9)))
    want = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    want = want.take(range(0, want.shape[axis % x.ndim], step), axis % x.ndim)
    assert_same(ravel.eval(f"windows(x, {size}, {step}, {axis})", x=x), want)


@given(arrays(shape=shapes(min_rank=1)), st.data())
def test_transposes_and_reversals(x, data):
    order = data.draw(st.permutations(range(x.ndim)))
    listed = ", ".join(map(str, order))
    assert_same(ravel.eval("T(x)", x=x), x.T)
    assert_same(ravel.eval(f"transpose(x, {listed})", x=x), x.transpose(order))
    assert_same(ravel.eval(f"transpose(x > 0, {listed})", x=x), (x > 0).transpose(order))
    assert_same(ravel.eval(f"reverseAxis(x, {listed[:4]})", x=x), np.flip(x, order[:2]))
    assert_same(ravel.eval(f"reverseDeep(x, {order[0]})", x=x), np.flip(x, order[0]))
    assert_same(ravel.eval("reverseDeep(x)", x=x), np.flip(x, -1))


@given(arrays(shape=shapes(min_rank=3, max_rank=3)), st.sampled_from([(0, 0, 0), (0, 1, 0), (1, 1, 0), (1, 0, 0)]))
def test_diagonals(x, targets):
    lengths = [min(n for n, to in zip(x.shape, targets, strict=True) if to == axis) for axis in range(max(targets) + 1)]
    want = x[tuple(np.indices(lengths)[to] for to in targets)]
    assert_same(ravel.eval(f"transpose(x, {str(targets)[1:-1]})", x=x), want)


@given(arrays_with_axis(), st.booleans(), st.sampled_from([2, 40, 4000]))
def test_rotate_and_shift(case, per_lane, reach):
    x, axis = case
    lanes = np.moveaxis(x, axis, -1)
    length = lanes.shape[-1]
    by = np.random.default_rng(x.size).integers(-reach, reach, lanes.shape[:-1] if per_lane else ())
    source = np.broadcast_to(np.arange(length) + by[..., None], lanes.shape)
    rotated = np.take_along_axis(lanes, source % max(length, 1), -1)
    pad = np.ones((), x.dtype)
    shifted = np.where((source >= 0) & (source < length), rotated, pad)
    assert_same(ravel.eval(f"rotateAxis(x, by, {axis})", x=x, by=by), np.moveaxis(rotated, -1, axis))
    assert_same(ravel.eval(f"shiftAxis(x, by, {axis}, p)", x=x, by=by, p=pad), np.moveaxis(shifted, -1, axis))


@given(arrays_with_axis(dtype=[name for name in NUMPY if name not in ("bf16", "u64")]), st.data())
def test_concat_and_stack(case, data):
    x, axis = case
    shape = list(x.shape)
    y = data.draw(arrays([name_of(x.dtype), "i8", "f32", "bool"], x.shape))
    shape[axis] = data.draw(st.integers(0, 5))
    z = data.draw(arrays(name_of(x.dtype), tuple(shape)))
    assert_same(ravel.eval(f"concat(x, z, x, axis={axis})", x=x, z=z), np.concatenate([x, z, x], axis))
    assert_same(ravel.eval(f"concatAxis({axis % x.ndim}, y, z)", y=y, z=z), np.concatenate([y, z], axis))
    new = data.draw(axes(x.ndim + 1))
    assert_same(ravel.eval(f"stack(x, y, axis={new})", x=x, y=y), np.stack([x, y], new))
    assert_same(ravel.eval(f"concatAxis({new % (x.ndim + 1) - 0.5}, x, y)", x=x, y=y), np.stack([x, y], new))


@given(arrays(shape=(3, 1100)), st.sampled_from([2, 3, 4, 5, 16, 17]))
def test_stacking_planes_into_pixels(x, count):
    planes = {f"p{i}": np.roll(x, i) if i else x for i in range(count)}
    assert_same(ravel.eval(f"stack({', '.join(planes)}, axis=-1)", **planes), np.stack(list(planes.values()), -1))


@given(arrays(shape=shapes(min_rank=1)), st.data())
def test_slice_take_and_drop(x, data):
    ends = st.integers(-12, 12)
    starts = per_axis(data, x, ends | st.lists(ends, min_size=2, max_size=2))
    ranges = tuple(slice(*start) if isinstance(start, list) else slice(start, None) for start in starts)
    assert_same(ravel.eval(f"sliceDeep(x, {starts})", x=x), x[ranges])
    counts = per_axis(data, x, ends)
    dropped = tuple(slice(count, None) if count >= 0 else slice(count) for count in counts)
    assert_same(ravel.eval(f"drop(x, {counts})", x=x), x[dropped])
    kept = x[tuple(slice(count) if count >= 0 else slice(count, None) for count in counts)]
    want = np.zeros([abs(count) for count in counts] + list(x.shape[len(counts) :]), x.dtype)
    want[tuple(slice(n) if c >= 0 else slice(-c - n, None) for c, n in zip(counts, kept.shape, strict=False))] = kept
    assert_same(ravel.eval(f"take(x, {counts})", x=x), want)


@given(
    arrays(shape=shapes(1, 3, min_side=1, max_size=300)), st.sampled_from(["constant", "edge", "reflect"]), st.data()
)
def test_pad(x, mode, data):
    widths = [[data.draw(st.integers(0, 11)) for _ in "ab"] for _ in x.shape]
    assert_same(ravel.eval(f"pad(x, {widths}, mode='{mode}')", x=x), np.pad(x, widths, mode))


@given(ragged(st.integers(-9, 9) | st.sampled_from([0.5, "a"])), st.integers(0, 4))
def test_ragged_items(x, depth):
    def items(value, depth):
        return [y for item in value for y in items(item, depth - 1)] if depth and isinstance(value, list) else [value]

    assert on_lists("vectorize(x)", x=x) == atoms(x)
    assert on_lists("vectorize(x, d)", x=x, d=depth) == items(x, depth)
    assert on_lists("isEmpty(x)", x=x) == (not atoms(x))
    assert on_lists("reverseDeep(x, 0)", x=x) == x[::-1]
    assert on_lists("rotateAxis(x, 1)", x=x) == x[1:] + x[:1]
    assert on_lists("concatAxis(0, x, x)", x=x) == x + x
    assert on_lists("drop(x, [d])", x=x, d=depth) == x[depth:]
    assert on_lists(f"equalsDeep(x, {json.dumps(x)})", x=x)
    if atoms(x):
        assert on_lists("first(x)", x=x) == atoms(x)[0]


@given(rows, st.integers(-6, 6), st.integers(-6, 6))
def test_ragged_rows(x, a, b):
    def take(items, count, pad):
        pads = [pad] * max(abs(count) - len(items), 0)
        return items[:count] + pads if count >= 0 else pads + items[count:]

    assert on_lists("reverseDeep(x)", x=x) == [row[::-1] for row in x]
    assert on_lists(f"rotateAxis(x, {a}, -1)", x=x) == [np.roll(row, -a).tolist() for row in x]
    assert on_lists(f"shiftAxis(x, {a}, 1, 7)", x=x) == [
        [row[i + a] if 0 <= i + a < len(row) else 7 for i in range(len(row))] for row in x
    ]
    assert on_lists("concatAxis(1, x, y)", x=x, y=x[::-1]) == [p + q for p, q in zip(x, x[::-1], strict=True)]
    assert on_lists(f"sliceDeep(x, [{a}, [{b}, {a}]])", x=x) == [row[b:a] for row in x[a:]]
    assert on_lists(f"take(x, [{a}, {b}], 7)", x=x) == take([take(row, b, 7) for row in x], a, [7] * abs(b))


@given(st.text("ab,é😀\0", max_size=12), st.sampled_from(["", ",", "ab", "é", "aa"]))
def test_split_and_join(text, separator):
    assert on_lists("split(t, s)", t=text, s=separator) == (text.split(separator) if separator else list(text))
    assert ravel.eval("join(split(t, s), s)", t=text, s=separator) == text
