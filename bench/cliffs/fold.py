"""Folds, scans, summaries and softmax."""

from collections.abc import Iterator

import numpy as np

from . import Case, sample

SHAPES = [((200_003,), 0), ((447, 449), 0), ((447, 449), 1), ((66_667, 3), 0), ((66_667, 3), 1), ((5_000, 40), 1)]
ODD_SHAPES = [((3, 66_667), 0), ((20_000, 10), 1), ((12_000, 17), 1), ((9_000, 5, 4), 1), ((40, 50, 100), 1)]
SOFTMAX = "(lambda e: e / e.sum({0}, keepdims=True))(np.exp(x - x.max({0}, keepdims=True)))"


def summaries(dtype: str, shape: tuple[int, ...], axis: int, names: str) -> Iterator[Case]:
    x = sample(dtype, *shape)
    for name in names.split():
        numpy = SOFTMAX.format(axis) if name == "softmax" else f"np.{name}(x, axis={axis})"
        inputs = {"x": np.ones_like(x) if name == "prod" else x}
        yield Case(f"{name} {dtype} {list(shape)} axis {axis}", f"{name}(x, axis={axis})", numpy, inputs)


def layouts() -> Iterator[Case]:
    m = sample("f32", 700, 900)
    views = {"transposed": m.T, "columns": m[:, 100:600], "every other": m[::2, ::2], "reversed": m[::-1, ::-1]}
    for label, x in views.items():
        for name in ("sum", "max", "argmax", "cumsum"):
            for axis in (0, 1, None):
                ours = f"{name}(x)" if axis is None else f"{name}(x, axis={axis})"
                yield Case(f"{name} {label} axis {axis}", ours, f"np.{name}(x, axis={axis})", {"x": x})
    batch = {"x": sample("f32", 8, 3, 100, 100)}
    yield Case("mean of each channel", "mean(x, axis=[0, 2, 3])", "x.mean((0, 2, 3))", batch)
    windows = "np.lib.stride_tricks.sliding_window_view(x, 7).mean(1)"
    yield Case("moving mean", "mean(windows(x, 7), axis=1)", windows, {"x": sample("f64", 100_000)})


def gaps_and_chains() -> Iterator[Case]:
    x = sample("f64", 447, 449)
    gaps = {"x": np.where(x < 0.1, np.nan, x)}
    for axis in (0, 1):
        for name in ("sum", "mean", "std", "max", "argmax"):
            ours = f"{name}(x, axis={axis}, skipnan=true)"
            yield Case(f"{name} skipnan axis {axis}", ours, f"np.nan{name}(x, axis={axis})", gaps)
        yield Case(f"argmax with NaN axis {axis}", f"argmax(x, axis={axis})", f"x.argmax({axis})", gaps)
        yield Case(f"fused sum axis {axis}", f"sum(x * x, axis={axis})", f"(x * x).sum({axis})", {"x": x})
    yield Case("fused count", "sum(x > 0.5)", "(x > 0.5).sum()", {"x": x})
    yield Case("argmax of sorted", "argmax(x)", "x.argmax()", {"x": np.sort(x, axis=None)})
    yield Case("any of none", "any(x)", "x.any()", {"x": np.zeros(2_000_000, bool)})


def functions() -> Iterator[Case]:
    ufuncs = [("max", "maximum", "f32"), ("bitOr", "bitwise_or", "u8"), ("xor", "logical_xor", "bool")]
    for name, ufunc, dtype in [*ufuncs, ("(a, x) => a - x", "subtract", "f64")]:
        for shape, axis in SHAPES[:5]:
            x, label = {"x": sample(dtype, *shape)}, f"{ufunc} {list(shape)} axis {axis}"
            yield Case(f"reduce {label}", f"reduceAxis(x, {name}, {axis})", f"np.{ufunc}.reduce(x, {axis})", x)
            yield Case(f"scan {label}", f"scanAxis(x, {name}, {axis})", f"np.{ufunc}.accumulate(x, {axis})", x)
    x = {"x": sample("f64", 50_000)}
    yield Case("backward sum", "scanAxisLast(x, add)", "x[::-1].cumsum()[::-1]", x)
    loop = "np.frompyfunc(lambda a, x: {}, 2, 1).accumulate(x, dtype=object).astype(float)"
    yield Case("moving average", "scanAxis(x, (a, x) => a * 0.9 + x * 0.1)", loop.format("a * 0.9 + x * 0.1"), x)
    fill = "x[np.maximum.accumulate(np.where(x < 0.1, 0, np.arange(len(x))))]"
    yield Case("fill forward", "scanAxis(x, (a, x) => x < 0.1 ? a : x)", fill, x)


def cases() -> Iterator[Case]:
    for shape, axis in SHAPES:
        yield from summaries("f32", shape, axis, "sum prod mean std max argmin cumsum softmax")
        yield from summaries("f64", shape, axis, "sum prod min argmax cumsum softmax")
        yield from summaries("i64", shape, axis, "sum prod max argmax cumsum")
        yield from summaries("i32", shape, axis, "sum min argmax")
        yield from summaries("u8", shape, axis, "sum mean max argmax cumsum")
        yield from summaries("bool", shape, axis, "sum any all argmax")
    for shape, axis in ODD_SHAPES:
        yield from summaries("f32", shape, axis, "sum max argmax cumsum softmax")
        yield from summaries("i16", shape, axis, "sum min argmin")
    yield from summaries("f16", (447, 449), 1, "max argmax")
    yield from layouts()
    yield from gaps_and_chains()
    yield from functions()
