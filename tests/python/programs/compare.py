"""What it means for two results to agree. Each function says how they differ, or returns None."""

import ml_dtypes
import numpy as np

from .library import FLOATS, NUMPY, WIDE

LIMITS = {dtype: ml_dtypes.finfo(NUMPY[dtype]) for dtype in FLOATS}


def rounded(wide, dtype):
    """To a float dtype, in one rounding."""
    if dtype in ("f32", "f64"):
        return wide.astype(NUMPY[dtype]).astype(WIDE)
    info = LIMITS[dtype]
    unit = np.ldexp(WIDE(1), np.maximum(np.frexp(wide)[1] - 1, info.minexp) - info.nmant)
    result = np.rint(wide / unit) * unit
    return np.where(abs(result) > float(info.max), result * np.inf, result)


def fits(wide, dtype):
    info = np.iinfo(NUMPY[dtype])
    return (wide >= WIDE(info.min)) & (wide <= WIDE(info.max))


def first_wrong(wrong, actual, expected):
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} differ; at {at}, {actual[at]!s} should be {expected[at]!s}"


def bit_difference(actual, expected):
    """Between two values or failures. All NaNs count as one."""
    if isinstance(actual, str) or isinstance(expected, str):
        both = isinstance(actual, str) and isinstance(expected, str)
        return None if both else f"fails with {actual}" if isinstance(actual, str) else f"misses the fault {expected}"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape} should be {expected.dtype} {expected.shape}"
    a, b = actual.array, expected.array
    bits = f"u{a.itemsize}"
    return first_wrong((a.view(bits) != b.view(bits)) & ((a == a) | (b == b)), a, b)


def value_difference(actual, expected, scale=None):
    """From exact numbers. A float may be off by a few roundings at `scale`, and is free where that overflows."""
    expected = np.asarray(expected, WIDE)
    if actual.shape != expected.shape:
        return f"the shape {actual.shape} should be {expected.shape}"
    if actual.dtype not in FLOATS:
        return first_wrong(actual.wide != expected, actual.array, expected)
    nearest, info = rounded(expected, actual.dtype), LIMITS[actual.dtype]
    wrong = (actual.wide != nearest) & ~(np.isnan(actual.array) & np.isnan(nearest))
    if scale is not None:
        slack = 8 * (scale * float(info.eps) + float(info.smallest_subnormal))
        wrong &= ~(abs(actual.wide - expected) <= slack) & ~(scale > float(info.max) / 2)
    return first_wrong(wrong, actual.array, expected)
