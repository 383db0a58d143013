"""Linear algebra. Batches of small matrices must be five times as fast as NumPy, and large ones a third as fast."""

from collections.abc import Iterator

import numpy as np

from . import Case, rng

# Vectors have arbitrary signs, so a decomposition is compared by its values. Each reads m, or the symmetric s.
ANY_SHAPE = {
    "qr(m).r": "np.linalg.qr(m).R",
    "svd(m).s": "np.linalg.svd(m, full_matrices=False).S",
    "svdvals(m)": "np.linalg.svdvals(m)",
    "pinv(m)": "np.linalg.pinv(m)",
    "matrixRank(m)": "np.linalg.matrix_rank(m)",
}
SQUARE = {
    "invertMatrix(m)": "np.linalg.inv(m)",
    "solveMatrix(m, b)": "np.linalg.solve(m, b)",
    "det(m)": "np.linalg.det(m)",
    "slogdet(m).sign": "np.linalg.slogdet(m).sign",
    "cholesky(s)": "np.linalg.cholesky(s)",
    "eigh(s).values": "np.linalg.eigh(s).eigenvalues",
    "eigvalsh(s)": "np.linalg.eigvalsh(s)",
}


def cases_for(shape: tuple[int, ...], dtype: type[np.floating], floor: float) -> Iterator[Case]:
    m, b = rng.normal(size=shape).astype(dtype), rng.normal(size=(*shape[:-1], 1)).astype(dtype)
    programs, inputs = dict(ANY_SHAPE), {"m": m, "b": b}
    if shape[-1] == shape[-2]:
        m += 4 * np.eye(shape[-1], dtype=dtype)
        inputs["s"] = m @ m.mT + np.eye(shape[-1], dtype=dtype)
        programs |= SQUARE | ({"matmul(m, s)": "m @ s"} if shape[-1] <= 8 else {})
    elif len(shape) == 2 and shape[0] > shape[1]:
        programs["solveMatrix(m, b)"] = "np.linalg.lstsq(m, b)[0]"
    for ours, theirs in programs.items():
        yield Case(f"{ours} {dtype.__name__} {shape}", ours, theirs, inputs, floor)


def cases() -> Iterator[Case]:
    for side in (2, 3, 4, 6, 8):
        for dtype in (np.float32, np.float64):
            yield from cases_for((1000, side, side), dtype, 5)
    for side in (3, 8, 9, 16, 30, 64, 128):
        yield from cases_for((side, side), np.float64, 0.9)
    for shape in ((200, 12, 12), (40, 20, 20), (100, 100, 3), (100, 30), (20, 120), (50_000, 3)):
        yield from cases_for(shape, np.float64, 0.9)
    for shape in ((400, 400), (3000, 40), (200, 600)):
        yield from cases_for(shape, np.float64, 1 / 3)
