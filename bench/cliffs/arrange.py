"""Rearranging: along every axis, with short and long rows."""

from collections.abc import Iterator

from cliffs import Case, rng, sample

SHAPES = [(701, 703), (125_000, 4), (3, 170_000), (20_000, 24), (400, 400, 3)]


def along_axes(dtype: str, shape: tuple[int, ...]) -> Iterator[Case]:
    x = sample(dtype, *shape)
    for axis, length in enumerate(shape):
        inputs = {"x": x, "by": rng.integers(-length, length, shape[:axis] + shape[axis + 1 :])}
        others = tuple(other for other in range(len(shape)) if other != axis)
        source = f"np.expand_dims(np.arange({length}), {others}) + np.expand_dims(by, {axis})"
        widths = [[2, 1] if other == axis else [0, 0] for other in range(len(shape))]
        jobs = {
            "rotate": (f"rotateAxis(x, 1, {axis})", f"np.roll(x, -1, {axis})"),
            "rotate each": (f"rotateAxis(x, by, {axis})", f"np.take_along_axis(x, ({source}) % {length}, {axis})"),
            "reverse": (f"reverseAxis(x, {axis})", f"np.flip(x, {axis})"),
            "concat": (f"concat(x, x, axis={axis})", f"np.concatenate([x, x], {axis})"),
            "stack": (f"stack(x, x, x, axis={axis + 1})", f"np.stack([x, x, x], {axis + 1})"),
            "pad": (f"pad(x, {widths})", f"np.pad(x, {widths})"),
            "pad reflect": (f"pad(x, {widths}, mode='reflect')", f"np.pad(x, {widths}, 'reflect')"),
        }
        for name, (ours, theirs) in jobs.items():
            yield Case(f"{name} {dtype} {list(shape)} axis {axis}", ours, theirs, inputs)


def whole_arrays(dtype: str) -> Iterator[Case]:
    inputs = {"x": sample(dtype, 701, 703), "v": sample(dtype, 200_000)}
    inputs["y"] = inputs["x"].copy()
    windows = "np.lib.stride_tricks.sliding_window_view"
    jobs = {
        "equalsDeep": ("equalsDeep(x, y)", "np.array_equal(x, y)"),
        "view of a transpose": ("view(T(x), [-1])", "x.T.reshape(-1)"),
        "reshape, repeating": ("reshape([1000, 1001], v)", "np.resize(v, (1000, 1001))"),
        "reshape, repeating 3": ("reshape([100000], v[:3])", "np.tile(v[:3], 33334)[:100000]"),
        "windows of 3": ("windows(v, 3)", f"{windows}(v, 3)"),
        "windows of 400": ("windows(v, 400, 160)", f"{windows}(v, 400)[::160]"),
        "concat of transposes": ("concat(T(x), T(y))", "np.concatenate([x.T, y.T])"),
        "take": ("take(x, [720, -650])", "np.pad(x[:, -650:], [[0, 19], [0, 0]])"),
        "drop": ("drop(x, [1, -1])", "x[1:, :-1]"),
        "pad edge": ("pad(x, 5, mode='edge')", "np.pad(x, 5, 'edge')"),
    }
    for name, (ours, theirs) in jobs.items():
        yield Case(f"{name} {dtype}", ours, theirs, inputs)


def cases() -> Iterator[Case]:
    for dtype in ("u8", "f32", "i64"):
        yield from whole_arrays(dtype)
        for shape in SHAPES if dtype != "i64" else SHAPES[:2]:
            yield from along_axes(dtype, shape)
