"""Checks motion.rv against NumPy, and prints what watch.c should."""

from pathlib import Path

import numpy as np
import ravel
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

THRESHOLD = 20
motion = ravel.compile(Path(__file__).with_name("motion.rv").read_text(), {"threshold": THRESHOLD}, native=True)


def check(frames: NDArray[np.uint8]) -> str:
    grey = (frames @ np.array([77, 150, 29]) + 128) >> 8
    moved = sliding_window_view(abs(grey[1] - grey[0]), (3, 3)).sum(axis=(2, 3)) > 9 * THRESHOLD
    found = motion(before=frames[0], after=frames[1])
    np.testing.assert_array_equal(found["mask"], moved)
    assert (int(found["count"]), int(found["busiest"])) == (moved.sum(), moved.sum(axis=1).argmax())
    return f"{moved.sum()} pixels moved, most of them in row {moved.sum(axis=1).argmax()}"


check(np.random.default_rng(0).integers(0, 80, (2, 240, 320, 3), dtype=np.uint8))
squares = np.zeros((2, 240, 320, 3), np.uint8)
squares[0, 100:140, 50:90] = squares[1, 110:150, 60:100] = 200
print(check(squares))
