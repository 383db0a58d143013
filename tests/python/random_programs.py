"""Seeded random programs, with what they give when their statements are run one at a time.

Each statement is run by itself as it is drawn, and checked against NumPy where that has a counterpart. As a script,
`random_programs.py FIRST COUNT` runs those programs whole, and prints any that differ.
"""

import random
import sys
from dataclasses import dataclass

import numpy as np
import ravel
from numpy.lib.stride_tricks import sliding_window_view

DTYPES = ["bool", "u8", "u8", "i8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f32", "f32", "f64"]
LENGTHS = [1, 2, 2, 3, 3, 3, 4, 4, 5, 8, 12, 16, 17, 31, 33, 64, 65, 100, 130, 300, 520, 1100, 2100, 9000, 70001]
LARGEST = 150_000
FAILURES = (ArithmeticError, ValueError, TypeError, IndexError)


@dataclass
class Program:
    source: str
    inputs: dict
    results: dict  # the fields of the record that it ends in
    error: str | None  # or else the first line of its message


def numpy_dtype(name):
    return np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def first_line(error):
    return str(error).splitlines()[0]


class Writer:
    """Each `draw_` method gives a statement's text, and what NumPy makes of it, or None."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.inputs, self.values, self.lines = {}, {}, []

    def new_shape(self):
        while True:
            shape = self.random.choices(LENGTHS, k=self.random.choice([1, 2, 2, 2, 3, 3, 4]))
            if np.prod(shape) <= LARGEST:
                return [length if self.random.random() < 0.99 else 0 for length in shape]

    def elements(self, shape, dtype):
        if dtype.kind == "b":
            return self.numbers.random(shape) < self.random.choice([0.001, 0.5, 0.999])
        if dtype.kind == "f":
            x = np.asarray(self.numbers.normal(size=shape) * 3).astype(dtype)
            if x.size and self.random.random() < 0.1:
                x.flat[self.random.randrange(x.size)] = self.random.choice([np.nan, np.inf, -0.0])
            return x
        limits = np.iinfo(dtype)
        if dtype.itemsize > 2 and self.random.random() < 0.85:
            return self.numbers.integers(max(limits.min, -50), 50, shape).astype(dtype)
        x = self.numbers.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        return np.where(self.numbers.random(shape) < 0.2, self.random.choice([limits.min, limits.max]), x).astype(dtype)

    def add_input(self, x):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = self.values[name] = x
        return name

    def new_input(self, shape, dtype=None):
        x = np.asarray(self.elements(shape, dtype or numpy_dtype(self.random.choice(DTYPES))))
        layout = self.random.random()
        if x.ndim and layout < 0.1:
            x = np.asfortranarray(x)
        elif x.ndim and layout < 0.2:
            x = np.repeat(x, 2, -1)[..., ::-2]
        return self.add_input(x)

    def pick(self):
        names = list(self.values)
        return self.random.choice(self.random.choice([names[-1:]] * 4 + [names[-3:], names]))

    def partner(self, x):
        """An operand that broadcasts against x."""
        fitting = [
            name
            for name, y in self.values.items()
            if all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False))
            and np.prod(np.broadcast_shapes(x.shape, y.shape)) <= LARGEST
        ]
        choice = self.random.random()
        if choice < 0.55 and fitting:
            return self.random.choice(fitting)
        if choice < 0.8:
            return self.random.choice(["1", "2", "3", "7", "77", "255", "(-1)", "0.5", "1000"])
        shape = [self.random.choice([length, length, 1]) for length in x.shape][self.random.choice([0, 0, 1]) :]
        return self.new_input(shape, self.random.choice([x.dtype, None]))

    def axis_of(self, x):
        return self.random.randrange(x.ndim)

    def draw_binary(self, a, x):
        forms = ["{} + {}", "{} - {}", "{} * {}"] * 3 + ["{} / {}", "min({}, {})", "max({}, {})", "{} > {}", "{} == {}"]
        forms += ["{} <= {}", "floorDiv({}, {})", "{} % {}", "{} && {}", "{} || {}"]
        forms += ["{} & {}", "{} ^ {}"] * (x.dtype.kind != "f")
        operands = [a, self.partner(x)]
        self.random.shuffle(operands)
        return self.random.choice(forms).format(*operands), None

    def draw_unary(self, a, x):
        forms = [
            "-{0}",
            "abs({0})",
            "sqrt(abs({0}))",
            "tanh({0})",
            "{0} * {0}",
            "!{0}",
            "round({0})",
            "clip({0}, 1, 9)",
        ]
        forms += ["{0} >> 3", "{0} << 2", "floorDiv({0}, 255)", "{0} % 7", "{0} & 15"] * (x.dtype.kind != "f")
        return self.random.choice(forms).format(a), None

    def draw_cast(self, a, x):
        return f"cast({a}, '{self.random.choice(DTYPES)}')", None

    def draw_choice(self, a, x):
        b = self.partner(x)
        forms = ["{0} > 0 ? {0} : {1}", "{0} != 0 ? floorDiv({1}, {0}) : -{1}", "where({0} < {1}, {1}, {0} * 2)"]
        return self.random.choice(forms).format(a, b), None

    def draw_slice(self, a, x):
        parts = []
        for length in x.shape:
            low, high = sorted(self.random.randint(0, length) for _ in range(2))
            choices = [slice(None)] * 4 + [slice(1, None), slice(None, -1), slice(low, high + 1), slice(None, None, -1)]
            parts.append(self.random.choice([*choices, slice(None, None, 2), *[min(low, length - 1)] * (length > 0)]))
        if x.ndim < 4 and self.random.random() < 0.25:
            parts.insert(self.random.randint(0, x.ndim), None)
        texts = [f"{p.start}:{p.stop}:{p.step}".replace("None", "") if isinstance(p, slice) else str(p) for p in parts]
        return f"{a}[{', '.join(texts).replace('None', 'newaxis')}]", x[tuple(parts)]

    def draw_stencil(self, a, x):
        lead = ":, " * self.axis_of(x)
        forms = ["{0}[{1}:-2] + 2 * {0}[{1}1:-1] + {0}[{1}2:]", "max({0}[{1}1:], {0}[{1}:-1])"]
        return self.random.choice(forms).format(a, lead), None

    def draw_transpose(self, a, x):
        order = self.random.sample(range(x.ndim), x.ndim)
        return f"transpose({a}, {order})", x.transpose(order)

    def draw_reshape(self, a, x):
        factor = self.random.choice([n for n in (1, 2, 3, 4, 5, 16, 17, 64, 100) if x.size % n == 0])
        shape = self.random.choice([[x.size], [factor, x.size // factor], [x.size // factor, factor]])
        return f"view({a}, {shape})", x.reshape(shape)

    def draw_windows(self, a, x):
        axis = self.axis_of(x)
        size = self.random.choice([2, 3, 5, 20])
        if size > x.shape[axis] or x.ndim > 4:
            return None
        return f"windows({a}, {size}, axis={axis})", sliding_window_view(x, size, axis)

    def draw_join(self, a, x):
        alike = [name for name, y in self.values.items() if y.shape == x.shape and y.dtype == x.dtype]
        names = [a, *self.random.choices(alike, k=self.random.choice([1, 1, 2, 3]))]
        name, join, axis = "concat", np.concatenate, self.axis_of(x)
        if x.ndim < 4 and self.random.random() < 0.5:
            name, join, axis = "stack", np.stack, self.random.choice([0, x.ndim, x.ndim])
        return f"{name}({', '.join(names)}, axis={axis})", join([self.values[n] for n in names], axis)

    def draw_pad(self, a, x):
        widths = [[self.random.choice([0, 0, 1, 1, 2, 5]) for _ in range(2)] for _ in x.shape]
        mode = self.random.choice(["constant", "edge", "reflect"] if x.size else ["constant"])
        return f"pad({a}, {widths}, mode='{mode}')", np.pad(x, widths, mode)

    def draw_rotation(self, a, x):
        axis, by = self.axis_of(x), self.random.choice([-1, 1, 2, -40])
        if self.random.random() < 0.3:
            return f"shiftAxis({a}, {by}, {axis})", None
        return f"rotateAxis({a}, {by}, {axis})", np.roll(x, -by, axis)

    def draw_gather(self, a, x):
        axis = self.axis_of(x)
        length = x.shape[axis]
        if length == 0:
            return None
        positions = self.numbers.integers(-length, length, self.random.choice([(2,), (40,), (3, 20), (700,)]))
        if self.random.random() < 0.05:
            positions.flat[-1] = length
            return f"gather({a}, {self.add_input(positions)} + 0, {axis})", None
        return f"gather({a}, {self.add_input(positions)} + 0, {axis})", np.take(x, positions, axis)

    def draw_look_up(self, a, x):
        table = self.new_input([256])
        return f"{table}[cast({a}, 'u8')]", None

    def draw_range(self, a, x):
        axis = self.axis_of(x)
        return f"{a} + arange({x.shape[axis]})[:{', newaxis' * (x.ndim - 1 - axis)}]", None

    def draw_summary(self, a, x):
        name = self.random.choice(["sum"] * 4 + ["max", "min", "mean", "std", "argmax", "argmin", "any", "all", "prod"])
        axes = [self.axis_of(x)]
        if self.random.random() < 0.3 and "arg" not in name:
            axes = sorted(self.random.sample(range(x.ndim), self.random.randint(1, x.ndim)))
        keepdims = self.random.random() < 0.6
        text = f"{name}({a}, axis={axes}, keepdims={str(keepdims).lower()})"
        if x.size == 0 or name == "prod" or (x.dtype.itemsize == 8 and x.dtype.kind != "f" and abs(x).max() > 2**40):
            return text, None
        wide = x.astype(float) if name in ("sum", "mean", "std") else x
        return text, getattr(np, name)(wide, axis=axes[0] if "arg" in name else tuple(axes), keepdims=keepdims)

    def draw_weighted_sum(self, a, x):
        axis = self.axis_of(x)
        shape = [length if i == axis else 1 for i, length in enumerate(x.shape)]
        weights = self.random.choice([a, self.new_input(shape, np.dtype("f4"))])
        return f"sum({a} * {weights}, axis={axis})", None

    def draw_normalised(self, a, x):
        forms = [
            "{0} - mean({0}, axis={1}, keepdims=true)",
            "softmax({0}, {1})",
            "{0} / sum(abs({0}), axis={1}, keepdims=true)",
        ]
        return self.random.choice(forms).format(a, self.axis_of(x)), None

    def draw_scan(self, a, x):
        axis = self.axis_of(x)
        if self.random.random() < 0.5:
            return f"scanAxis({a}, max, {axis})", np.maximum.accumulate(x, axis)
        return f"cumsum({a}, axis={axis})", np.cumsum(x.astype(float), axis) if x.dtype.itemsize < 8 else None

    def draw_recurrence(self, a, x):
        axis = self.axis_of(x)
        steps = ["s * 0.5 + v", "max(s, abs(v))", "s - v", "s > v ? s - 1 : v", "(s * 3 + v) % 1000", "s + v * v"]
        name, start = self.random.choice(["scanAxis", "reduceAxis"]), self.random.choice(["", ", 1"])
        step = self.random.choice(steps)
        expected = None
        if step == "s - v" and not start and x.size and x.dtype.itemsize < 4 and x.dtype.kind != "f":
            expected = (np.subtract.accumulate if name == "scanAxis" else np.subtract.reduce)(x.astype(int), axis)
        return f"{name}({a}, (s, v) => {step}, {axis}{start})", expected

    def draw(self):
        anywhere = [self.draw_binary] * 7 + [self.draw_unary] * 2 + [self.draw_cast, self.draw_choice]
        along_axes = [self.draw_slice, self.draw_stencil] * 2 + [self.draw_summary] * 3
        along_axes += [self.draw_transpose, self.draw_reshape, self.draw_windows, self.draw_join, self.draw_pad]
        along_axes += [self.draw_rotation, self.draw_gather, self.draw_range, self.draw_normalised, self.draw_scan]
        along_axes += [self.draw_recurrence, self.draw_look_up, self.draw_weighted_sum]
        while True:
            a = self.pick()
            x = self.values[a]
            with np.errstate(all="ignore"):
                drawn = self.random.choice(anywhere + along_axes * (0 < x.ndim < 6 and x.size <= LARGEST))(a, x)
            if drawn and (drawn[1] is None or np.size(drawn[1]) <= 4 * LARGEST):
                return drawn

    def program(self):
        self.new_input(self.new_shape())
        error = None
        for _ in range(self.random.randint(2, 9)):
            text, expected = self.draw()
            name = f"v{len(self.lines)}"
            try:
                value = np.asarray(ravel.eval(text, **self.values))
            except FAILURES as failure:
                if self.random.random() < 0.7:
                    continue
                self.lines.append(f"{name} = {text}")
                error = first_line(failure)
                break
            if expected is not None:
                check_close(value, np.asarray(expected), text, self.values)
            self.lines.append(f"{name} = {text}")
            self.values[name] = value
        last = list(self.values)[-1]
        names = dict.fromkeys([last, self.random.choice([last, last, self.pick()])])
        fields = ", ".join(f"{name}_: {name}" for name in names)
        source = ";\n".join([*self.lines, f"({{{fields}}})"])
        return Program(source, self.inputs, {f"{name}_": self.values[name] for name in names}, error)


def check_close(value, expected, text, values):
    shapes = {name: (x.dtype.name, x.shape, x.strides) for name, x in values.items() if name in text}
    assert value.shape == expected.shape, (text, shapes)
    if (
        value.dtype == expected.dtype
        and "(" not in text.split("(")[0]
        and not text.startswith(("sum", "cum", "mean", "std"))
    ):
        assert np.array_equal(value, expected, equal_nan=True), (text, shapes)
        return
    finite = np.abs(expected[np.isfinite(expected)])
    scale = max(
        (
            np.abs(np.nan_to_num(x.astype(float), posinf=0, neginf=0)).max(initial=0)
            for n, x in values.items()
            if n in text
        )
    )
    with np.errstate(all="ignore"):
        assert np.allclose(value, expected, 1e-5, 1e-5 * max(finite.max(initial=0), scale), equal_nan=True), (
            text,
            shapes,
        )


def program(seed):
    return Writer(seed).program()


def have_same_bits(a, b):
    """Any NaN equals any other."""
    if a.dtype != b.dtype or a.shape != b.shape:
        return False
    if a.dtype.kind == "f":
        a, b = (np.where(np.isnan(x), np.nan, x) for x in (a, b))
    return a.tobytes() == b.tobytes()


def difference(case):
    """How running it whole differs, or None."""
    try:
        results = ravel.eval(case.source, **case.inputs)
    except FAILURES as failure:
        return None if first_line(failure) == case.error else f"{first_line(failure)!r}, not {case.error!r}"
    if case.error:
        return f"no error, not {case.error!r}"
    wrong = [name for name, x in case.results.items() if not have_same_bits(np.asarray(results[name]), x)]
    return f"other bits in {wrong}" if wrong else None


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(seed, end="\r", file=sys.stderr, flush=True)
        case = program(seed)
        if found := difference(case):
            shapes = {name: (x.dtype.name, x.shape, x.strides) for name, x in case.inputs.items()}
            print(f"seed {seed} gives {found}\n{shapes}\n{case.source}\n", flush=True)
