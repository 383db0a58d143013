"""Quantisation, against the lines of NumPy that it replaces."""

from collections.abc import Iterator

import numpy as np

from cliffs import DTYPES, Case, sample


def cases() -> Iterator[Case]:
    for shape in (400, 400, 3), (3, 400, 400), (701, 703):
        for axis in None, 0, len(shape) - 1:
            lengths = () if axis is None else (shape[axis],)
            spread = "" if axis != 0 else f"[:{', None' * (len(shape) - 1)}]"
            named = "" if axis is None else f", axis={axis}"
            for dtype in "u8", "i16", "i32":
                inputs = {"x": sample("f32", *shape) * 300, "q": sample(dtype, *shape)}
                inputs |= {"s": np.asarray(sample("f32", *lengths) + 1), "z": np.asarray(sample(dtype, *lengths))}
                limits = np.iinfo(DTYPES[dtype])
                rounded = f"np.rint(x / s{spread}) + z{spread}"
                yield Case(
                    f"quantize {dtype} {list(shape)} axis {axis}",
                    f"quantize(x, s, z, '{dtype}'{named})",
                    f"np.clip({rounded}, {limits.min}, {limits.max}).astype(z.dtype)",
                    inputs,
                )
                yield Case(
                    f"dequantize {dtype} {list(shape)} axis {axis}",
                    f"dequantize(q, s, z{named})",
                    f"(q.astype(np.int32) - z{spread}).astype(np.float32) * s{spread}",
                    inputs,
                )
