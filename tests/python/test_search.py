"""Sorting and searching, against NumPy and against Python's own exact comparisons."""

import bisect
import math
import warnings

import numpy as np
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import DTYPES, FLOATS, UNSIGNED, arrays, arrays_with_axis, assert_same, name_of, ragged, shapes

vectors = shapes(min_rank=1, max_rank=1)
words = st.builds(str.__add__, st.sampled_from(["", "prefix", "a shared prefix"]), st.text("ab\0é😀", max_size=3))


def native(x):
    """The same values in a dtype that all of NumPy takes."""
    return x.astype(np.float64) if name_of(x.dtype) in FLOATS else x


def exact(x):
    return native(x).ravel().tolist()


def nan_last(value, sign=1):
    return (1, 0) if value != value else (0, sign * value)


def indices(values, shape):
    return np.array(values, np.int64).reshape(shape)


def map_atoms(f, value):
    return [map_atoms(f, item) for item in value] if isinstance(value, list) else f(value)


@given(arrays_with_axis())
def test_sort_and_argsort(case):
    x, axis = case
    order = np.argsort(native(x), axis, kind="stable")
    assert_same(ravel.eval("argsort(x, axis)", x=x, axis=axis), order)
    got, want = ravel.eval("sort(x, axis)", x=x, axis=axis), np.take_along_axis(x, order, axis)
    assert_same(got, want)
    assert np.array_equal(np.signbit(native(np.asarray(got))), np.signbit(native(want)))


@given(arrays_with_axis(), st.floats(0, 1))
def test_top_k(case, share):
    x, axis = case
    k = round(share**2 * x.shape[axis])
    keys = -native(x) if name_of(x.dtype) in FLOATS else ~x
    order = np.argsort(keys, axis, kind="stable").take(range(k), axis)
    assert_same(ravel.eval("topK(x, k, axis).indices", x=x, k=k, axis=axis), order)
    assert_same(ravel.eval("topK(x, k, axis).values", x=x, k=k, axis=axis), np.take_along_axis(x, order, axis))


@given(st.one_of(arrays(shape=shapes(min_rank=1), values=values) for values in ("small", "edges")))
def test_sort_index_of_numbers_and_rows(x):
    for name, sign in ("sortIndex", 1), ("sortIndexDesc", -1):
        keys = [[nan_last(value, sign) for value in exact(x[i, ...])] for i in range(len(x))]
        assert_same(ravel.eval(f"{name}(x)", x=x), indices(sorted(range(len(x)), key=keys.__getitem__), -1))


@given(st.lists(words) | st.lists(st.lists(words, max_size=3)) | st.lists(st.lists(st.integers(0, 2), max_size=3)))
def test_sort_index_of_strings_and_ragged_items(items):
    for name, reverse in ("sortIndex", False), ("sortIndexDesc", True):
        want = sorted(range(len(items)), key=items.__getitem__, reverse=reverse)
        assert ravel.eval(f"{name}(x)", x=items).tolist() == want


@given(arrays(["i8", "f32"], shapes(1, 1, max_size=130), "small"))
def test_a_comparison_agrees_with_the_dense_path(x):
    assert_same(ravel.eval("sortIndex(x, (a, b) => abs(a) - abs(b))", x=x), np.argsort(abs(x), kind="stable"))
    assert_same(ravel.eval("sortIndex(x, (a, b) => b - a)", x=x), ravel.eval("sortIndexDesc(x)", x=x))


@given(st.lists(words, min_size=1), st.lists(words, min_size=1))
def test_strings(v, a):
    assert ravel.eval("sort(v)", v=v).tolist() == sorted(v)
    assert ravel.eval("unique(v)", v=v).tolist() == sorted(set(v))
    assert ravel.eval("topK(v, 1).indices", v=v).tolist() == [v.index(max(v))]
    assert ravel.eval("searchSorted(sort(v), a)", v=v, a=a).tolist() == [bisect.bisect_left(sorted(v), w) for w in a]


@given(arrays())
def test_unique(x):
    assert_same(ravel.eval("unique(x)", x=x), np.unique(native(x)).astype(x.dtype))


@given(arrays([*UNSIGNED, "bool"], vectors, "moderate"), st.sampled_from([1, 50]))
def test_bincount(x, scale):
    x = x if scale == 1 else x.astype(np.int32) * scale
    assert_same(ravel.eval("bincount(x)", x=x), np.bincount(x.astype(np.int64)))


def test_bincount_of_many_bytes():
    for stop in 1, 7, 256:
        x = np.random.default_rng(stop).integers(0, stop, 9001, np.uint8)
        for part in x, x[1::3]:
            assert_same(ravel.bincount(part), np.bincount(part))


@given(
    arrays_with_axis(shape=shapes(1, 3, min_side=1, max_size=1100), values="moderate"),
    st.lists(st.floats(0, 1), min_size=1, max_size=12),
    st.booleans(),
    st.booleans(),
)
def test_quantile(case, q, whole, skipnan):
    x, axis = case
    axis, q = None if whole else axis, np.array(q)
    if name_of(x.dtype) in FLOATS:
        x = np.where(x > 90, np.nan, x).astype(x.dtype)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        want = (np.nanquantile if skipnan else np.quantile)(x.astype(np.float64), q, axis)
    got = ravel.eval("quantile(x, q, axis, skipnan)", x=x, q=q, axis=axis, skipnan=skipnan)
    assert_same(got, want, atol=1e-9)


@st.composite
def overlapping(draw):
    """A vector and an array, of any two dtypes, that share some values."""
    v, a = draw(arrays(shape=vectors)), draw(arrays())
    if v.size and draw(st.booleans()):
        with np.errstate(all="ignore"):
            a = np.where(np.arange(a.size).reshape(a.shape) % 2, a, np.resize(native(v), a.shape).astype(a.dtype))
    return v, a


@given(overlapping())
def test_lookups(case):
    v, a = case
    known = [(value, i) for i, value in enumerate(exact(v)) if value == value]
    for name, table in ("indexOfArray", dict(known[::-1])), ("lastIndexOfArray", dict(known)):
        want = indices([table.get(value, -1) for value in exact(a)], a.shape)
        assert_same(ravel.eval(f"{name}(v, a)", v=v, a=a), want)
    assert_same(ravel.eval("member(a, v)", v=v, a=a), want >= 0)


def test_few_queries_of_a_long_vector():
    v = np.random.default_rng(1).integers(0, 30_000, 50_000).astype(np.float32)
    a = np.append(np.arange(-2.0, 300), [0.5, np.nan]).reshape(-1, 2)
    hits = v == a[..., None]
    assert_same(ravel.eval("member(a, v)", v=v, a=a), hits.any(-1))
    assert_same(ravel.eval("indexOfArray(v, a)", v=v, a=a), np.where(hits.any(-1), hits.argmax(-1), -1))
    last = np.where(hits.any(-1), len(v) - 1 - hits[..., ::-1].argmax(-1), -1)
    assert_same(ravel.eval("lastIndexOfArray(v, a)", v=v, a=a), last)


mixed_atoms = st.sampled_from([0, 1, 2, 1.0, 0.5, 2**63, 2**53 + 1, 2.0**53, True, None, "", "1", "a longer string"])


@given(st.lists(mixed_atoms), ragged(mixed_atoms))
def test_lookups_of_mixed_atoms(v, a):
    first = map_atoms(lambda atom: v.index(atom) if atom in v else -1, a)
    last = map_atoms(lambda atom: len(v) - 1 - v[::-1].index(atom) if atom in v else -1, a)
    assert ravel.eval("indexOfArray(v, a)", v=v, a=a).tolist() == first
    assert ravel.eval("lastIndexOfArray(v, a)", v=v, a=a).tolist() == last
    assert ravel.eval("member(a, [[], v])", v=v, a=a).tolist() == map_atoms(v.__contains__, a)


@given(overlapping(), st.sampled_from(["left", "right"]))
def test_search_sorted(case, side):
    v, x = case
    v = v[np.argsort(native(v))]
    keys, search = [nan_last(value) for value in exact(v)], getattr(bisect, f"bisect_{side}")
    want = indices([search(keys, nan_last(value)) for value in exact(x)], x.shape)
    assert_same(ravel.eval("searchSorted(v, x, side)", v=v, x=x, side=side), want)


@given(arrays(), arrays(["f64", "i8"], shapes(1, 1, min_side=1), "moderate"))
def test_interp(x, fp):
    xp = np.sort(fp)
    want = np.interp(x.astype(np.float64), xp, fp)
    want = np.where(np.isnan(x.astype(np.float64)), np.nan, want)
    assert_same(ravel.eval("interp(x, xp, fp)", x=x, xp=xp, fp=fp), want, atol=1e-9)


@st.composite
def texts_with_patterns(draw):
    """Repetitive data, and a piece of it that may have fewer axes and another dtype."""
    a = draw(arrays(DTYPES, shapes(1, 3, min_side=1, max_size=600), "small"))
    a = (native(a) > draw(st.sampled_from([0, 8]))).astype(a.dtype)
    starts = [draw(st.integers(0, side - 1)) for side in a.shape]
    pattern = a[tuple(slice(start, start + draw(st.sampled_from([1, 2, 3, 30, 70]))) for start in starts)]
    return a, (pattern[0, ...] if draw(st.booleans()) else pattern).astype(draw(st.sampled_from([a.dtype, "f4", "i8"])))


@given(texts_with_patterns())
def test_find_array(case):
    a, pattern = case
    sides = (1,) * (a.ndim - pattern.ndim) + pattern.shape
    windows = np.lib.stride_tricks.sliding_window_view(native(a), sides)
    found = (windows == native(pattern)).reshape(*windows.shape[: a.ndim], math.prod(sides)).all(-1)
    want = np.pad(found, [(0, side - 1) for side in sides])
    for f in "null", "(x, y) => !(x != y)", "(x, y) => equalsDeep(x, y)":
        assert_same(ravel.eval(f"findArray(a, p, {f})", a=a, p=pattern), want)
    letters = [np.where(native(x) > 0, "a", "b").tolist() for x in (a, pattern)]
    assert_same(ravel.eval("findArray(a, p)", a=letters[0], p=letters[1]), want)
