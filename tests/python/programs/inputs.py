"""Random shapes, values and layouts, which favour the edges."""

import math

import ml_dtypes
import numpy as np

from .library import FLOATS, NUMPY

SHORT = [1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9]
EDGES = [edge + off for edge in (16, 32, 64, 128, 256, 512, 1024, 2048, 4096) for off in (-1, 0, 1)] + [6, 12, 24, 100]
THREADED = 1 << 18  # elements that are split over threads
LARGEST = 3 * THREADED


def length(rng, most):
    """The length of an axis."""
    return rng.choice([n for n in rng.choice([SHORT, EDGES]) if n <= most] or [1])


def shape(rng):
    most = rng.choices([256, 3000, 20000, THREADED], [20, 55, 24, 1])[0]
    sizes = []
    for _ in range(rng.choices(range(5), [2, 6, 12, 6, 2])[0]):
        sizes.append(length(rng, most // math.prod(sizes)))
    if sizes and (most == THREADED or rng.random() < 0.3):
        sizes[0] = most // math.prod(sizes[1:]) + rng.randrange(3)
    if sizes and rng.random() < 0.02:
        sizes[0] = 0
    rng.shuffle(sizes)
    return tuple(sizes)


def extremes(dtype):
    if dtype in FLOATS:
        info = ml_dtypes.finfo(NUMPY[dtype])
        edges = [0, 0.5, 1.5, 2.5, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, 88.5, 709.5]
        edges += [2.0**bits + off for bits in (7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64) for off in (-1, -0.5, 0)]
        return np.array([sign * float(edge) for edge in edges for sign in (1, -1)]).astype(NUMPY[dtype])
    info = np.iinfo(NUMPY[dtype])
    edges = [
        sign * 2**bits + off
        for bits in (0, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64)
        for sign in (1, -1)
        for off in (-1, 0, 1)
    ]
    return np.array([min(max(edge, info.min), info.max) for edge in edges], NUMPY[dtype])


def elements(rng, numbers, dtype, size):
    if dtype == "bool":
        truths = numbers.random(size) < rng.choice([0, 0.002, 0.1, 0.5, 0.5, 0.9, 0.998, 1])
        return (truths * numbers.integers(1, rng.choice([2, 256]), size)).astype("u1").view(bool)
    style = rng.choice(["small", "small", "positive", "positive", "wide", "bits", "extreme", "constant"])
    width = NUMPY[dtype].itemsize
    if style == "bits":
        values = np.frombuffer(numbers.bytes(size * width), NUMPY[dtype]).copy()
    elif style in ("extreme", "constant"):
        values = numbers.choice(numbers.choice(extremes(dtype), rng.choice([2, 50]) if style == "extreme" else 1), size)
    elif style == "wide":
        values = numbers.standard_normal(size) * 10.0 ** rng.randrange(-2, 2 * width)
        values = (abs(values) if dtype[0] == "u" else values).astype(NUMPY[dtype])
    else:
        values = numbers.integers(1 if style == "positive" else 0 if dtype[0] == "u" else -9, 10, size)
        values = (values / rng.choice([1, 2, 3]) if dtype in FLOATS else values).astype(NUMPY[dtype])
    if size and rng.random() < 0.3:  # a lone extreme is what a vector loop's tail or a block's flag may miss
        values[rng.choice([0, -1, rng.randrange(size)])] = numbers.choice(extremes(dtype))
    return np.sort(values) if dtype != "bf16" and rng.random() < 0.05 else values


def laid_out(rng, array):
    """The same elements with other strides, and perhaps unaligned."""
    if rng.random() < 0.5:
        return array
    order = rng.sample(range(array.ndim), array.ndim) if rng.random() < 0.5 else range(array.ndim)
    steps = [rng.choice([1, 1, 1, 1, -1, 2, -2, 3] if array.size < THREADED else [1, -1]) for _ in order]
    sizes = [array.shape[axis] * abs(step) + rng.choice([0, 0, 1]) for axis, step in zip(order, steps)]
    offset = rng.choice([0, 0, 0, 1, array.itemsize])
    memory = np.full(offset + math.prod(sizes) * array.itemsize, 0x7F, "u1")[offset:].view(array.dtype).reshape(sizes)
    view = memory[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order).tolist())
    view = view[(*map(slice, array.shape), ...)]
    view[...] = array
    return view


def array(rng, numbers, dtype, sizes):
    stored = [min(size, 1) if rng.random() < 0.04 else size for size in sizes]  # a stride of 0
    return np.broadcast_to(laid_out(rng, elements(rng, numbers, dtype, math.prod(stored)).reshape(stored)), sizes)
