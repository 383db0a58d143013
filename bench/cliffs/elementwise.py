"""Element-wise functions, casts, broadcasting and copies of strided views."""

from collections.abc import Iterator

from . import DTYPES, Case, sample

LENGTH = 300_007
BINARY = {
    "a + b": "a + b", "a - b": "a - b", "a * b": "a * b", "a / b": "a / b", "a % b": "a % b", "a * 3": "a * 3",
    "floorDiv(a, b)": "a // b", "floorDiv(a, 7)": "a // 7", "a % 7": "a % 7", "a ** 2": "a ** 2", "a ** 3": "a ** 3",
    "-a": "-a", "abs(a)": "abs(a)",
}  # fmt: skip
KEEPING = {
    "max(a, b)": "np.maximum(a, b)", "clip(a, 0, 50)": "np.clip(a, 0, 50)", "a < b": "a < b", "a == 5": "a == 5",
    "a > 0.5": "a > 0.5", "where(a < b, a, b)": "np.where(a < b, a, b)", "sign(a)": "np.sign(a)",
}  # fmt: skip
REAL = ["sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "floor", "round"]
REAL += ["asin", "acos", "atan", "sinh", "cosh", "asinh", "atanh", "expm1", "log1p"]
# Where Ravel widens so as not to wrap, NumPy is asked for the same result.
WIDENED = {"u8": "i4", "i16": "i4", "f16": "f4"}


def arithmetic() -> Iterator[Case]:
    for dtype in ("u8", "i16", "i32", "i64", "f16", "f32", "f64"):
        inputs = {"a": sample(dtype, LENGTH), "b": sample(dtype, LENGTH)}
        for ours, theirs in BINARY.items():
            if dtype in WIDENED:
                theirs = f"(lambda a: {theirs})(a.astype('{WIDENED[dtype]}'))"
            yield Case(f"{ours} {dtype}", ours, theirs, inputs)
        for ours, theirs in KEEPING.items():
            yield Case(f"{ours} {dtype}", ours, theirs, inputs)
        if dtype in ("u8", "i32", "i64"):
            for code in ("a & b", "~a") + (() if dtype == "u8" else ("a << 3", "a >> 2")):
                yield Case(f"{code} {dtype}", code, code, inputs)
        if dtype in ("f32", "f64"):
            for name in REAL:
                yield Case(f"{name} {dtype}", f"{name}(a)", f"np.{name}(a)", inputs)
            yield Case(f"pow {dtype}", "a ** b", "a ** b", inputs)
            yield Case(f"atan2 {dtype}", "atan2(a, b)", "np.arctan2(a, b)", inputs)
            yield Case(f"acosh {dtype}", "acosh(a)", "np.acosh(a)", {"a": inputs["a"] * 9 + 1})
            for call in (
                "hypot(a, b)",
                "logAddExp(a, b)",
                "copySign(a, b)",
                "nextAfter(a, b)",
                "signBit(a)",
                "isInf(a)",
            ):
                yield Case(f"{call} {dtype}", call, f"np.{call.lower()}", inputs)
            yield Case(f"sigmoid {dtype}", "sigmoid(a)", "1 / (1 + np.exp(-a))", inputs)
            yield Case(f"isNaN {dtype}", "isNaN(a)", "np.isnan(a)", inputs)
    masks = {"a": sample("bool", LENGTH), "b": sample("bool", LENGTH)}
    yield Case("and", "a && b", "a & b", masks)
    yield Case("not", "!a", "~a", masks)
    guarded = {"a": sample("i32", LENGTH) % 4}
    yield Case("guarded remainder", "a != 0 ? 100 % a : -1", "np.where(a != 0, 100 % a, -1)", guarded)


def casts() -> Iterator[Case]:
    for source in DTYPES:
        inputs = {"a": sample(source, LENGTH)}
        for target in ("bool", "u8", "i16", "i32", "i64", "f16", "f32", "f64"):
            if source != target:
                yield Case(
                    f"cast {source} to {target}", f"cast(a, '{target}')", f"a.astype('{DTYPES[target]}')", inputs
                )


def layouts() -> Iterator[Case]:
    for length in (1000, 20_000, 4_000_000):
        yield Case(f"add of {length}", "a + b", "a + b", {"a": sample("f32", length), "b": sample("f32", length)})
    for rows, columns in ((100_000, 2), (100_000, 3), (10_000, 33), (1001, 301), (3, 100_000), (1500, 1500)):
        a, shape = sample("f32", rows, columns), f"{rows}x{columns}"
        yield Case(f"add a row {shape}", "a + b", "a + b", {"a": a, "b": sample("f32", columns)})
        yield Case(f"add a column {shape}", "a + b", "a + b", {"a": a, "b": sample("f32", rows, 1)})
        yield Case(f"add a transpose {shape}", "a + b", "a + b", {"a": a, "b": sample("f32", columns, rows).T})
        yield Case(f"scale a transpose {shape}", "a * 2", "a * 2", {"a": a.T})
        yield Case(f"scale a slice {shape}", "a * 2", "a * 2", {"a": a[:, 1:]})
        yield Case(f"scale every other row {shape}", "a * 2", "a * 2", {"a": a[::2]})
    for dtype in ("u8", "i16", "f32", "f64"):
        image, planes = sample(dtype, 300, 401, 3), sample(dtype, 3, 300, 401)
        views = {
            "transpose": sample(dtype, 701, 503).T, "planes": image.transpose(2, 0, 1),
            "pixels": planes.transpose(1, 2, 0), "turned": image.transpose(1, 0, 2), "all axes": image.T,
            "bgr": image[..., ::-1], "mirror": image[:, ::-1], "halved": image[::2, ::2], "channel": image[..., 1],
            "reversed": sample(dtype, LENGTH)[::-1], "every fifth": sample(dtype, LENGTH)[::5],
            "small matrices": sample(dtype, 20_000, 4, 4).transpose(0, 2, 1),
            "channels last": sample(dtype, 2, 64, 40, 40).transpose(0, 2, 3, 1),
        }  # fmt: skip
        for name, view in views.items():
            yield Case(f"copy {name} {dtype}", "a", "a", {"a": view})


def cases() -> Iterator[Case]:
    yield from arithmetic()
    yield from casts()
    yield from layouts()
