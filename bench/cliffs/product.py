"""Inner products, maps and radixes."""

from collections.abc import Iterator

import numpy as np

from . import Case, sample

BLAS_FLOOR = 0.8
SIZES = [
    (4, 4, 4), (33, 33, 33), (128, 128, 128), (301, 301, 301), (50_000, 3, 3), (3, 3, 50_000), (3, 50_000, 3),
    (500, 4, 500), (2000, 300, 2), (2000, 300, 8), (2, 500, 1000), (8, 500, 1000),
]  # fmt: skip
PAIRS = {
    "min, add": "(a[:, :, None] + b).min(1)",
    "max, min": "np.minimum(a[:, :, None], b).max(1)",
    "add, eq": "(a[:, :, None] == b).sum(1)",
    "or, gt": "(a[:, :, None] > b).any(1)",
    "add, min": "np.minimum(a[:, :, None], b).sum(1)",
    "add, (x, y) => (x - y) ** 2": "((a[:, :, None] - b) ** 2).sum(1)",
    "add, (x, y) => sqrt(x * y + 1)": "np.sqrt(a[:, :, None] * b + 1).sum(1)",
    "(s, t) => s * 0.5 + t, mul": "sum((a[:, p, None] * b[p]) * 0.5 ** (len(b) - 1 - p) for p in range(len(b)))",
}


def matrix_products() -> Iterator[Case]:
    for dtype in ("f32", "f64", "i32", "i64"):
        floor = BLAS_FLOOR if dtype[0] == "f" else 0.9
        shapes: list[tuple[tuple[int, ...], tuple[int, ...]]] = [((m, k), (k, n)) for m, k, n in SIZES]
        shapes += [((m, k), (k,)) for m, k in ((700, 700), (100_000, 3), (50_000, 8), (20_000, 20), (3, 100_000))]
        shapes += [((k,), (k, n)) for k, n in ((700, 700), (100_000, 3), (50_000, 8), (20_000, 20), (3, 100_000))]
        shapes += [((300_000,), (300_000,)), ((5000, 3, 3), (5000, 3, 3)), ((40, 32, 32), (40, 32, 32))]
        for left, right in shapes:
            inputs = {"a": sample(dtype, *left), "b": sample(dtype, *right)}
            yield Case(f"matmul {left} {right} {dtype}", "matmul(a, b)", "a @ b", inputs, floor)
    square = {"a": sample("f32", 256, 256), "v": sample("f32", 256)}
    for ours, theirs in (("T(a), a", "a.T @ a.copy()"), ("a, T(a)", "a.copy() @ a.T"), ("T(a), v", "a.T @ v")):
        yield Case(f"matmul({ours})", f"matmul({ours})", theirs, square, BLAS_FLOOR)
    image = {"a": sample("u8", 300, 400, 3), "v": sample("f32", 3)}
    yield Case("matmul u8 pixels", "matmul(a, v)", "a @ v", image)
    large = {"a": sample("i64", 100, 100) << 22, "b": sample("i64", 100, 100) << 20}
    yield Case("matmul large i64", "matmul(a, b)", "a @ b", large)


def other_pairs() -> Iterator[Case]:
    for dtype in ("f32", "i64"):
        for m, k, n in ((70, 70, 70), (10_000, 3, 8), (1000, 64, 1)):
            inputs = {"a": sample(dtype, m, k), "b": sample(dtype, k, n)}
            for ours, theirs in PAIRS.items():
                yield Case(f"inner {ours} {m, k, n} {dtype}", f"inner(a, b, {ours})", theirs, inputs)


def maps() -> Iterator[Case]:
    for m, n in ((500, 500), (80_000, 3), (3, 80_000)):
        inputs = {"a": sample("f32", m), "b": sample("f32", n)}
        yield Case(f"outer {m, n}", "outer(a, b, (x, y) => abs(x - y))", "abs(a[:, None] - b)", inputs)
    yield Case("arange", "arange(300000)", "np.arange(300000)", {})
    yield Case("arange f64", "arange(0, 150000, 0.5)", "np.arange(0, 150000, 0.5)", {})
    yield Case("random", "random([300000]) < 1", "np.random.default_rng().random(300000) < 1", {})
    times = {"r": np.array([24, 60, 60]), "v": sample("i64", 100_000) * 800, "d": sample("i64", 3, 100_000)}
    yield Case("decode", "decode(r, d)", "np.array([3600, 60, 1]) @ d", times)
    yield Case("encode", "encode(r, v)", "np.stack(np.unravel_index(v, r))", times)


def cases() -> Iterator[Case]:
    for group in (matrix_products, other_pairs, maps):
        yield from group()
