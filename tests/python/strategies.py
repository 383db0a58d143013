"""What the property tests share: Hypothesis strategies for arrays and ragged lists, and an exact comparison.

Dtypes are Ravel's names, such as "f32"; NUMPY maps them to NumPy's. Elements come from a drawn seed, which is far
quicker than drawing each one.
"""

import math

import ml_dtypes
import numpy as np
import ravel
from hypothesis import strategies as st

SIGNED = ["i8", "i16", "i32", "i64"]
UNSIGNED = ["u8", "u16", "u32", "u64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["f32", "f64", "f16", "bf16"]
DTYPES = INTEGERS + FLOATS + ["bool"]
NUMPY = {name: np.dtype(f"{name[0]}{int(name[1:]) // 8}") for name in DTYPES if name[0] != "b"}
NUMPY |= {"bool": np.dtype(bool), "bf16": np.dtype(ml_dtypes.bfloat16)}
LAYOUTS = ["contiguous", "strided", "reversed", "transposed", "broadcast", "unaligned"]


def name_of(dtype):
    """Ravel's name for a NumPy dtype."""
    return next(name for name, known in NUMPY.items() if known == dtype)


def dtypes(names=DTYPES):
    return st.sampled_from(names)


@st.composite
def shapes(draw, min_rank=0, max_rank=4, min_side=0, max_size=3000):
    """Mostly short axes, with empty ones and lengths on either side of the vector widths and the block size."""
    sides = [1, 2, 3, 4, 5, 2, 3, 0, 7, 8, 9, 16, 17, 31, 33, 64, 67, 130, 257, 1025, 2500]
    shape = []
    for _ in range(draw(st.integers(min_rank, max_rank))):
        room = max_size // math.prod(max(side, 1) for side in shape)
        shape.append(draw(st.sampled_from([side for side in sides if min_side <= side <= room] or [min_side])))
    return tuple(draw(st.permutations(shape)))


def axes(rank):
    """An axis of either sign."""
    return st.integers(-rank, rank - 1)


def edge_values(dtype, finite=False):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        info = np.iinfo(NUMPY[dtype])
        edges = [0, 1, info.max, info.max - 1, info.max // 2 + 1, info.min, info.min + 1, max(-1, info.min)]
        return np.array(edges, NUMPY[dtype])
    info = ml_dtypes.finfo(NUMPY[dtype])
    edges = [0.0, -0.0, 0.5, -1.5, 2.5, float(info.max), float(info.min), float(info.smallest_subnormal)]
    return np.array(edges + ([] if finite else [np.inf, -np.inf, np.nan])).astype(NUMPY[dtype])


def random_array(rng, dtype, shape, values="edges"):
    """`values` is "small" (whole numbers within ±9), "moderate" (within ±100), "finite" or "edges" (anything)."""
    if dtype == "bool":
        return np.asarray(rng.random(shape) < rng.choice([0.5, 0.05, 0.95]))
    limit = 9 if values == "small" else 100
    if dtype in FLOATS and values != "small":
        array = np.asarray(rng.uniform(-limit, limit, shape)).astype(NUMPY[dtype])
    elif values in ("finite", "edges") and rng.random() < 0.5:
        info = np.iinfo(NUMPY[dtype])
        array = np.asarray(rng.integers(info.min, info.max, shape, NUMPY[dtype], endpoint=True))
    else:
        array = np.asarray(rng.integers(0 if dtype in UNSIGNED else -limit, limit + 1, shape)).astype(NUMPY[dtype])
    if values in ("finite", "edges"):
        chosen = np.asarray(rng.random(shape) < rng.choice([0, 0.02, 0.3]))
        array[chosen] = rng.choice(edge_values(dtype, finite=values == "finite"), chosen.sum())
    return array


def laid_out(array, layout):
    """The same shape and values in another layout, except that "broadcast" repeats the first item."""
    if layout == "unaligned":
        moved = np.ndarray(array.shape, array.dtype, np.zeros(array.nbytes + 1, np.uint8), offset=1)
        moved[...] = array
        return moved
    if layout == "contiguous" or array.ndim == 0:
        return array
    if layout == "strided":
        return np.repeat(array, 2, axis=-1)[..., ::2]
    if layout == "reversed":
        return np.flip(np.flip(array).copy())
    if layout == "transposed":
        return array.T.copy().T
    return np.broadcast_to(array[:1], array.shape)


def _drawn(draw, choice):
    return draw(choice) if isinstance(choice, st.SearchStrategy) else choice


@st.composite
def arrays(draw, dtype=DTYPES, shape=None, values="edges", layouts=LAYOUTS):
    """A NumPy array. `dtype` is a name, a list of names or a strategy; `shape` is a tuple or a strategy."""
    dtype = draw(dtypes(dtype)) if isinstance(dtype, list | tuple) else _drawn(draw, dtype)
    shape = _drawn(draw, shapes() if shape is None else shape)
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    return laid_out(random_array(rng, dtype, shape, values), draw(st.sampled_from(layouts)))


@st.composite
def arrays_with_axis(draw, dtype=DTYPES, shape=None, values="edges"):
    """An array of rank 1 or more, and one of its axes."""
    array = draw(arrays(dtype, shapes(min_rank=1) if shape is None else shape, values))
    return array, draw(axes(array.ndim))


def ragged(atoms=None, max_leaves=20):
    """A nested Python list of `atoms` (small integers by default), which may be empty or happen to be rectangular."""
    atoms = st.integers(-9, 9) if atoms is None else atoms
    return st.lists(st.recursive(atoms, lambda items: st.lists(items, max_size=4), max_leaves=max_leaves), max_size=4)


def assert_same(got, want, rtol=0.0, atol=0.0):
    """A result has the dtype, shape and values of a NumPy array. NaN equals NaN, and -0 equals 0."""
    want = np.asarray(want)
    assert isinstance(got, ravel.Array), got
    assert (got.dtype, got.shape) == (name_of(want.dtype), want.shape)
    got = np.asarray(got)
    if name_of(want.dtype) in FLOATS:
        np.testing.assert_allclose(got.astype(np.float64), want.astype(np.float64), rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(got, want)
