"""The sweep's cases. Each module here has `cases()`, which yields them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = {
    "bool": "?", "i8": "i1", "u8": "u1", "i16": "i2", "u16": "u2", "i32": "i4", "u32": "u4", "i64": "i8", "u64": "u8",
    "f16": "f2", "f32": "f4", "f64": "f8",
}  # fmt: skip
rng = np.random.default_rng(1)


@dataclass
class Case:
    """The same job as an expression for each side, on named inputs."""

    name: str
    ravel: str
    numpy: str
    inputs: dict[str, NDArray[Any]]
    floor: float = 0.9  # within a tenth of NumPy is a tie
    tolerance: float = 1e-3


def sample(dtype: str, *shape: int) -> NDArray[Any]:
    """Fair bools, integers from 1 to 99, or floats in [0, 1)."""
    if dtype == "bool":
        return rng.random(shape) < 0.5
    return (rng.random(shape) if dtype[0] == "f" else rng.integers(1, 100, shape)).astype(DTYPES[dtype])
