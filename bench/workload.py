"""A job to time: its inputs, Ravel's program, and the best code known for each peer.

Peer code leaves its result in `o`. The first NumPy variant is what a user would plainly write, and gives the expected
value. Ravel's text is part of the job: the speed must come from the library, not from rewording the program.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Inputs = dict[str, Array]
rng = np.random.default_rng(1)


@dataclass
class Workload:
    name: str
    inputs: Callable[[], Inputs]
    ravel: str
    numpy: list[str] = field(default_factory=list)
    torch: list[str] = field(default_factory=list)
    jax: list[str] = field(default_factory=list)
    atol: float = 1e-5
    both: str = ""  # for NumPy and JAX, which it calls `xp`
    other: list[str] = field(default_factory=list)  # OpenCV, Pillow, SciPy, pandas or Awkward
    c: str = ""  # the body of a C function of the inputs and `o`

    def __post_init__(self) -> None:
        if self.both:
            self.numpy.insert(0, self.both.replace("xp.", "np."))
            self.jax.insert(0, self.both.replace("xp.", "jnp."))


def floats(*shape: int) -> Array:
    return rng.random(shape, dtype=np.float32) * 2 - 1


def ints(stop: int, *shape: int, dtype: type = np.int32) -> Array:
    return rng.integers(0, stop, shape, dtype=dtype)


def pixels(*shape: int) -> Array:
    return ints(256, *shape, dtype=np.uint8)


def nv12(height: int, width: int) -> Array:
    return rng.integers(16, 236, (height * 3 // 2, width), dtype=np.uint8)
