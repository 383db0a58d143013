"""Masks, gathers, index assignment and replicateAxis."""

from collections.abc import Iterator

from . import Case, rng, sample

LENGTH = 500_009
DENSITIES = (0.001, 0.05, 0.5, 1.0)


def assignment(subscripts: str, value: str) -> str:
    """NumPy's assignment to a copy of x, as an expression."""
    return f"(lambda y, at, value: y.__setitem__(at, value) or y)(x.copy(), np.s_[{subscripts}], {value})"


def masks() -> Iterator[Case]:
    layouts: list[tuple[str, tuple[int, ...], int, int]]
    layouts = [(dtype, (LENGTH,), 0, 1) for dtype in ("u8", "i16", "f32", "f64")]
    layouts += [("u8", (480, 641, 3), 0, 2), ("f32", (100_003, 3), 0, 1), ("f32", (1001, 500), 0, 1)]
    layouts += [("f32", (1001, 500), 1, 1), ("u8", (200_003, 4), 1, 1), ("f32", (3, 300, 401), 1, 2)]
    for dtype, shape, axis, rank in layouts:
        x, at = sample(dtype, *shape), ":, " * axis + "m"
        for density in DENSITIES:
            mask = rng.random(shape[axis : axis + rank]) < density
            inputs = {"x": x, "m": mask, "u": x[(slice(None),) * axis + (mask,)].copy()}
            name = f"{dtype} {list(shape)} axis {axis} density {density}"
            yield Case(f"select {name}", f"booleanMask(x, m, {axis})", f"x[{at}]", inputs)
            yield Case(f"update {name}", f"booleanMaskUpdate(x, m, u, {axis})", assignment(at, "u"), inputs)
            yield Case(f"fill {name}", f"booleanMaskUpdate(x, m, 7, {axis})", assignment(at, "7"), inputs)
    for density in DENSITIES:
        inputs = {"x": sample("f32", 700, 701), "m": rng.random((700, 701)) < density}
        yield Case(f"nonzero density {density}", "nonzero(view(m, [-1]))", "np.flatnonzero(m)", inputs)
        yield Case(f"nonzero matrix density {density}", "nonzero(m)", "np.argwhere(m)", inputs)
        yield Case(f"select transposed density {density}", "T(x)[T(m)]", "x.T[m.T]", inputs)
        inputs = {"x": sample("f32", LENGTH, 2), "m": rng.random(LENGTH) < density}
        yield Case(f"select strided density {density}", "x[:, 0][m]", "x[:, 0][m]", inputs)
    inputs = {"x": sample("f32", 50_000, 10)}
    yield Case("lambda on a vector", "subarray(view(x, [-1]), [v => v > 0.5])", "x[x > 0.5]", inputs)
    yield Case("lambda on indices", "subarray(x, [(v, i) => i % 3 == 0])", "x[np.arange(len(x)) % 3 == 0]", inputs)
    yield Case("set by lambda", "set(x, [null, v => v > 0.5], 0)", assignment("x > 0.5", "0"), inputs)


def gathers() -> Iterator[Case]:
    layouts = [("u8", (256,), 0, LENGTH), ("f64", (LENGTH,), 0, LENGTH), ("u8", (256, 3), 0, LENGTH)]
    layouts += [("f32", (5000, 384), 0, 2000), ("f32", (700, 701), 1, 701), ("u8", (200_003, 3), 1, 3)]
    layouts += [("f32", (100_003, 4), 1, 2), ("f32", (50, 1000, 4), 1, 1000), ("f32", (3, 200_003), 1, 200_003)]
    for dtype, shape, axis, count in layouts:
        x, i, name = sample(dtype, *shape), rng.integers(0, shape[axis], count), f"{dtype} {list(shape)} axis {axis}"
        inputs = {"x": x, "i": i, "u": x.take(i, axis)}
        at = ":, " * axis + "i"
        yield Case(f"take {name}", f"gather(x, i, {axis})", f"x.take(i, {axis})", inputs)
        yield Case(f"index {name}", f"x[{at}]", f"x[{at}]", inputs)
        yield Case(f"scatter {name}", f"set(x, [{'null, ' * axis}i], u)", assignment(at, "u"), inputs)
    inputs = {"x": sample("f32", 700, 701), "i": rng.integers(-700, 700, 600)}
    yield Case("rows of a transpose", "T(x)[i]", "x.T[i]", inputs)
    yield Case("strided rows", "x[i, ::2]", "x[i, ::2]", inputs)
    yield Case("two lists", "subarray(x, [i, i])", "x[np.ix_(i, i)]", inputs)
    yield Case("lookup by bytes", "atArray(x, i)", "x[i]", {"x": sample("u8", 256), "i": sample("u8", LENGTH)})
    for shape, axis in (((700, 701), 0), ((700, 701), 1), ((100_003, 3), 1)):
        inputs = {"x": sample("f32", *shape), "i": rng.integers(0, shape[axis], shape)}
        yield Case(f"along {shape} {axis}", f"gatherAlong(x, i, {axis})", f"np.take_along_axis(x, i, {axis})", inputs)


def repeats() -> Iterator[Case]:
    layouts: list[tuple[str, tuple[int, ...], int]] = [(dtype, (100_003,), 0) for dtype in ("u8", "f32", "f64")]
    layouts += [("u8", (240, 321, 3), 1), ("u8", (240, 321, 3), 0), ("f32", (30_001, 3), 1), ("f32", (300, 301), 1)]
    for dtype, shape, axis in layouts:
        x = sample(dtype, *shape)
        for label, counts in (("few", rng.integers(0, 4, shape[axis])), ("many", rng.integers(0, 30, shape[axis]))):
            name = f"repeat {label} {dtype} {list(shape)} axis {axis}"
            yield Case(name, f"replicateAxis(x, c, {axis})", f"np.repeat(x, c, {axis})", {"x": x, "c": counts})
        name = f"double {dtype} {list(shape)} axis {axis}"
        yield Case(name, f"replicateAxis(x, 2, {axis})", f"np.repeat(x, 2, {axis})", {"x": x})


def cases() -> Iterator[Case]:
    yield from masks()
    yield from gathers()
    yield from repeats()
