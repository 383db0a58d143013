"""Sorts, selections, lookups and pattern searches, on random, sorted and repetitive keys."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import DTYPES, Case, rng, sample

LENGTH = 1 << 16
STABLE = "kind='stable'"


def spread(dtype: str, length: int = LENGTH) -> NDArray[Any]:
    """Values that are mostly distinct, as far as the dtype allows."""
    if dtype[0] == "f":
        return rng.standard_normal(length).astype(DTYPES[dtype])
    return rng.integers(0, 1 << 62, length).astype(DTYPES[dtype])


def orders(dtype: str) -> dict[str, NDArray[Any]]:
    x = spread(dtype)
    return {
        "random": x,
        "sorted": np.sort(x),
        "reversed": np.sort(x)[::-1].copy(),
        "few-valued": rng.choice(x[:5], LENGTH),
        "periodic": np.resize(x[:256], LENGTH),
    }


def sorts() -> Iterator[Case]:
    jobs = {
        "sort(x)": "np.sort(x)",
        "argsort(x)": f"np.argsort(x, {STABLE})",
        "unique(x)": "np.unique(x)",
        "quantile(x, 0.3)": "np.quantile(x, 0.3)",
    }
    for dtype in ("u8", "i16", "i32", "i64", "f32", "f64"):
        for order, x in orders(dtype).items():
            for ours, theirs in jobs.items():
                if order == "random" or dtype in ("u8", "f32", "i64"):
                    yield Case(f"{ours} {dtype} {order}", ours, theirs, {"x": x})
    for dtype in ("f32", "f64"):
        for width in (3, 8, 17, 32, 65, 128, 256, 1000):
            rows = {"x": np.resize(spread(dtype), (LENGTH // width, width))}
            yield Case(f"sort {dtype} rows of {width}", "sort(x)", "np.sort(x)", rows)
            if width in (3, 32, 1000):
                yield Case(f"sort {dtype} columns, {width}", "sort(x, 0)", "np.sort(x, 0)", rows)
                yield Case(f"argsort {dtype} rows of {width}", "argsort(x)", f"np.argsort(x, {STABLE})", rows)
                yield Case(f"quantile {dtype} rows of {width}", "quantile(x, 0.5, 1)", "np.quantile(x, 0.5, 1)", rows)
        gaps = np.where(sample("bool", LENGTH), np.nan, spread(dtype))
        yield Case(f"sort {dtype} with NaN", "sort(x)", "np.sort(x)", {"x": gaps})
        yield Case(f"sort {dtype} with -0", "sort(x)", "np.sort(x)", {"x": spread(dtype).round()})
    yield Case("sortIndex rows", "sortIndex(x)", "np.lexsort(x.T[::-1])", {"x": sample("i32", 20_000, 3)})


def top_k() -> Iterator[Case]:
    """Against argpartition, and a sort of what it keeps."""
    scores = rng.permutation(50_000).astype(np.float32) / 50_000
    for order, x in {"random": scores, "ascending": np.sort(scores), "descending": -np.sort(scores)}.items():
        for k in (1, 10, 1000, 10_000, 30_000, 50_000):
            theirs = f"(i := np.argpartition(x, -{k})[-{k}:])[np.argsort(-x[i])]"
            yield Case(f"topK {k} {order}", f"topK(x, {k}).indices", theirs, {"x": x})
    yield Case("topK rows", "topK(x, 5).values", "np.sort(x)[:, :-6:-1]", {"x": scores.reshape(-1, 100)})


def lookups() -> Iterator[Case]:
    for dtype in ("u8", "i32", "i64", "f32", "f64"):
        a = spread(dtype)
        for count in (1, 3, 10, 5000):
            inputs = {"a": a, "b": a[:count]}
            yield Case(f"member {dtype} of {count}", "member(a, b)", "np.isin(a, b)", inputs)
            inputs = {"a": a, "b": spread(dtype, count)}
            yield Case(f"member {count} of {dtype}", "member(b, a)", "np.isin(b, a)", inputs)
    for step in (1, 5, 1 << 12, 1 << 32, 0x9E3779B9):
        a = np.arange(LENGTH) * step
        yield Case(f"member in steps of {step}", "member(a, b)", "np.isin(a, b)", {"a": a, "b": a[::2].copy()})
    for dtype in ("u8", "i32", "i64"):
        yield Case(f"bincount {dtype}", "bincount(x)", "np.bincount(x)", {"x": sample(dtype, LENGTH)})
    yield Case("bincount many bins", "bincount(x)", "np.bincount(x)", {"x": rng.integers(0, LENGTH, LENGTH)})


def bisections() -> Iterator[Case]:
    for length in (4, 100, LENGTH):
        v = np.sort(spread("f64", length))
        for order, x in {"random": spread("f64"), "sorted": np.sort(spread("f64")), "few": spread("f64", 20)}.items():
            inputs, check = {"v": v, "x": x}, "false" if order == "few" else "true"
            name = f"{length} {order}"
            yield Case(f"searchSorted {name}", f"searchSorted(v, x, check={check})", "np.searchsorted(v, x)", inputs)
            yield Case(f"interp {name}", f"interp(x, v, v, check={check})", "np.interp(x, v, v)", inputs)


def patterns() -> Iterator[Case]:
    for dtype in ("u8", "i32", "f64"):
        for kind, t in {"random": sample(dtype, LENGTH), "constant": np.zeros(LENGTH, DTYPES[dtype])}.items():
            for length in (2, 8, 40):
                shifted = f"t[i : len(t) - {length - 1} + i] == p[i] for i in range({length})"
                theirs = f"np.pad(np.all([{shifted}], 0), (0, {length - 1}))"
                yield Case(f"find {length} in {kind} {dtype}", "findArray(t, p)", theirs, {"t": t, "p": t[:length]})


def cases() -> Iterator[Case]:
    for group in (sorts, top_k, lookups, bisections, patterns):
        yield from group()
