"""The everyday functions from Python, against NumPy and SciPy on one thread, at three sizes.

    PYTHONPATH=build/python python bench/everyday.py [WORD...]

Each cell is Ravel's microseconds, then its time over the peer's. Words choose the calls that hold them.
"""

import os
import sys
import timeit

os.environ["RAVEL_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import ravel
import scipy.special

SIDES = [4, 100, 700]
CALLS = [
    ("ones([n, n])", "np.ones((n, n))"),
    ("full([n, n], 2.5)", "np.full((n, n), 2.5)"),
    ("eye(n)", "np.eye(n)"),
    ("diag(r)", "np.diag(r)"),
    ("linspace(0, 1, N)", "np.linspace(0, 1, N)"),
    ("meshgrid(r, r)", "np.meshgrid(r, r)"),
    ("random_normal([n, n], 1)", "np.random.default_rng(1).standard_normal((n, n))"),
    ("permutation(N, 1)", "np.random.default_rng(1).permutation(N)"),
    ("tile(x, [2, 2])", "np.tile(x, (2, 2))"),
    ("tile(u, [N])", "np.tile(u, N)"),
    ("tile(p, [1, 2])", "np.tile(p, (1, 2))"),
    ("broadcast_to(r, [n, n])", "np.broadcast_to(r, (n, n))"),
    ("move_axis(x, 0, 1)", "np.moveaxis(x, 0, 1)"),
    ("unstack(x, 1)", "np.unstack(x, axis=1)"),
    ("tril(x)", "np.tril(x)"),
    ("diagonal(x)", "np.diagonal(x)"),
    ("roll(x, 3)", "np.roll(x, 3)"),
    ("roll(x, 1, 1)", "np.roll(x, 1, 1)"),
    ("roll(x, [1, 2], [0, 1])", "np.roll(x, (1, 2), (0, 1))"),
    ("var(x)", "np.var(x)"),
    ("var(f, axis=0)", "np.var(f, axis=0)"),
    ("var(p, axis=1)", "np.var(p, axis=1)"),
    ("median(x)", "np.median(x)"),
    ("median(x, axis=0)", "np.median(x, axis=0)"),
    ("count_nonzero(x)", "np.count_nonzero(x)"),
    ("count_nonzero(b)", "np.count_nonzero(b)"),
    ("count_nonzero(b, axis=0)", "np.count_nonzero(b, axis=0)"),
    ("cumprod(o)", "np.cumprod(o)"),
    ("cumprod(o, axis=0)", "np.cumprod(o, axis=0)"),
    ("diff(v)", "np.diff(v)"),
    ("diff(x, 1, 0)", "np.diff(x, 1, 0)"),
    ("log_sum_exp(f, axis=1)", "sp.logsumexp(f, axis=1)"),
    ("log_softmax(f)", "sp.log_softmax(f, axis=1)"),
    ("norm(x)", "np.linalg.norm(x)"),
    ("norm(f)", "np.linalg.norm(f)"),
    ("norm(p, axis=1)", "np.linalg.norm(p, axis=1)"),
    ("norm(v, 1)", "np.linalg.norm(v, 1)"),
    ("norm(v, 3)", "np.linalg.norm(v, 3)"),
    ("cov(x)", "np.cov(x)"),
    ("cov(p, rowvar=False)", "np.cov(p, rowvar=False)"),
    ("corrcoef(v, w)", "np.corrcoef(v, w)"),
    ("corrcoef(x)", "np.corrcoef(x)"),
    ("histogram(v, 50)", "np.histogram(v, 50)"),
    ("histogram(v, e)", "np.histogram(v, e)"),
    ("unique_all(i)", "np.unique_all(i)"),
    ("is_close(v, w)", "np.isclose(v, w)"),
    ("einsum('ij,jk', x, x)", "np.einsum('ij,jk', x, x, optimize=n>9)"),
    ("einsum('ij,ij->i', x, x)", "np.einsum('ij,ij->i', x, x)"),
    ("einsum('ij,ij->j', x, x)", "np.einsum('ij,ij->j', x, x)"),
    ("einsum('ij,ij->i', p, p)", "np.einsum('ij,ij->i', p, p)"),
    ("einsum('ij,ij', x, x)", "np.einsum('ij,ij', x, x)"),
    ("einsum('ij,ji', x, x)", "np.einsum('ij,ji', x, x)"),
    ("einsum('ij->j', x)", "np.einsum('ij->j', x)"),
    ("einsum('i,j', r, r)", "np.einsum('i,j', r, r)"),
    ("einsum('ii', x)", "np.einsum('ii', x)"),
    ("einsum('i,ij,j', r, x, r)", "np.einsum('i,ij,j', r, x, r)"),
    ("einsum('bij,bj->bi', m, q)", "np.einsum('bij,bj->bi', m, q)"),
    ("tensordot(x, x, 1)", "np.tensordot(x, x, 1)"),
    ("vecdot(x, x)", "np.vecdot(x, x)"),
    ("vecdot(p, p)", "np.vecdot(p, p)"),
    ("cross(p, p)", "np.cross(p, p)"),
    ("trace(x)", "np.trace(x)"),
    ("matrix_power(m, 5)", "np.linalg.matrix_power(m, 5)"),
    ("norm(v)", "np.linalg.norm(v)"),
    ("unique(k, axis=0)", "np.unique(k, axis=0)"),
]


def inputs(n: int) -> dict[str, object]:
    """Most have n * n elements."""
    rng = np.random.default_rng(0)
    x, points = rng.normal(size=(n, n)), rng.normal(size=(n * n // 3, 3))
    matrices = {"x": x, "f": x.astype(np.float32), "b": x > 0, "o": 1 + x / 1e4, "i": (x * 99).astype(int)}
    vectors = {"v": x.ravel(), "w": x.T.ravel(), "r": x[0], "u": x[0, :2], "e": np.linspace(-3, 3, 40)}
    triples = {"p": points, "k": points.round(), "q": points[: n * n // 9], "m": rng.normal(size=(n * n // 9, 3, 3))}
    return {"np": np, "sp": scipy.special, "ravel": ravel, "n": n, "N": n * n, **matrices, **vectors, **triples}


def microseconds(call: str, names: dict[str, object]) -> float:
    timer = timeit.Timer(call, globals=names)
    once = min(timer.repeat(2, 1))
    count = max(1, int(2e-4 / once))
    return min(timer.repeat(25 if once < 2e-3 else 4, count)) / count * 1e6


if __name__ == "__main__":
    sizes = [inputs(n) for n in SIDES]
    print(" " * 32, *(f"{f'n = {n}':>15}" for n in SIDES))
    for ours, theirs in CALLS:
        if any(word in ours for word in sys.argv[1:] or [""]):
            times = [(microseconds(f"ravel.{ours}", names), microseconds(theirs, names)) for names in sizes]
            print(f"{ours:32}", *(f"{own:9.1f} {own / peer:5.2f}" for own, peer in times), flush=True)
