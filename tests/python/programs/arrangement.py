"""Rules that move elements: views, rotations, joins, selections and assignments."""

import math

import numpy as np

from . import inputs
from .elementwise import cast_to, comparison
from .library import DTYPES, INTEGERS, NUMPY
from .program import need, rule

RULES = []


def any_axis(program, shape):
    need(shape)
    return program.rng.randrange(len(shape))


def resized(shape, axis, size):
    return (*shape[:axis], size, *shape[axis + 1 :])


def inserted(shape, axis, size):
    return (*shape[:axis], size, *shape[axis:])


def moved(program, template, shape, scope, move, *others):
    """A call whose first operand has that shape."""
    node = program.expression(shape, scope.whole())
    return program.call(template, [node, *others], lambda _: move(node.value.wide))


def integers(program, low, high, shape):
    dtypes = [dtype for dtype in INTEGERS if np.iinfo(NUMPY[dtype]).max >= high and (low >= 0 or dtype[0] == "i")]
    dtype = program.rng.choice(dtypes)
    array = np.asarray(program.numbers.integers(low, high, shape)).astype(NUMPY[dtype])
    return program.given(inputs.laid_out(program.rng, array), dtype)


@rule(RULES, 9)
def transposed(program, shape, scope):
    need(len(shape) > 1)
    program.transposes += 1
    order = program.rng.sample(range(len(shape)), len(shape))
    if program.rng.random() < 0.4:
        return moved(program, "T({0})", shape[::-1], scope, np.transpose)
    source = tuple(shape[i] for i in np.argsort(order))
    return moved(program, f"transpose({{0}}, {str(order)[1:-1]})", source, scope, lambda x: x.transpose(order))


@rule(RULES, 7)
def rotated(program, shape, scope):
    axis, rng = any_axis(program, shape), program.rng
    size, name = shape[axis], rng.choice(["rotateAxis", "rotateAxis", "shiftAxis"])
    by = program.literal(str(rng.choice([1, -1, 1, -1, 0, size, rng.randint(-2 * size, 2 * size)])))
    if len(shape) > 1 and rng.random() < 0.25:
        by = integers(program, -size - 1, size + 2, shape[:axis] + shape[axis + 1 :])

    def move(x):
        offsets = by.value.array.astype(int)
        sources = np.indices(shape)[axis] + (np.expand_dims(offsets, axis) if offsets.ndim else offsets)
        wrapped = np.take_along_axis(x, sources % max(size, 1), axis)
        return wrapped if name == "rotateAxis" else np.where((sources >= 0) & (sources < size), wrapped, 0)

    return moved(program, f"{name}({{0}}, {{1}}, {axis})", shape, scope, move, by)


def slice_of(program, size):
    """The length of an axis, and a slice that takes `size` of it."""
    step, before, after = (program.rng.choice(choices) for choices in ([1, 1, 1, -1, 2, -2, 3], [0, 1, 3], [0, 0, 2]))
    span = max(size * abs(step) - abs(step) + 1, 0)
    bounds = (before, before + span) if step > 0 else (-before - 1, -before - 1 - span)
    return before + span + after, slice(*bounds, step)


def subscript(axis, key):
    return "[" + ":, " * axis + (f"{key.start}:{key.stop}:{key.step}" if isinstance(key, slice) else str(key)) + "]"


def along(axis, key):
    return (slice(None),) * axis + (key,)


@rule(RULES, 6)
def indexed(program, shape, scope):
    if shape and program.rng.random() < 0.6:
        axis = any_axis(program, shape)
        size, key = slice_of(program, shape[axis])
        source = resized(shape, axis, size)
    else:
        axis, size = program.rng.randint(0, len(shape)), program.rng.randint(1, 4)
        source, key = inserted(shape, axis, size), program.rng.randrange(-size, size)
    return moved(program, "{0}" + subscript(axis, key), source, scope, lambda x: x[along(axis, key)])


@rule(RULES, 4)
def reshaped(program, shape, scope):
    axis, size = any_axis(program, shape), math.prod(shape)
    form = program.rng.choice(["view", "reshape", "reverse", "windows"])
    need(size)
    if form == "view":
        source = program.rng.choice([(size,), shape[::-1], (math.prod(shape[:axis]), math.prod(shape[axis:]))])
        return moved(program, f"view({{0}}, {list(shape)})", source, scope, lambda x: x.reshape(shape))
    if form == "reshape":
        source = (inputs.length(program.rng, 2 * size), program.rng.randint(1, 3))
        return moved(program, f"reshape({list(shape)}, a={{0}})", source, scope, lambda x: np.resize(x, shape))
    if form == "reverse":
        return moved(program, f"reverseAxis({{0}}, {axis})", shape, scope, lambda x: np.flip(x, axis))
    need(axis < len(shape) - 1)
    source, windows = resized(shape[:-1], axis, shape[axis] + shape[-1] - 1), np.lib.stride_tricks.sliding_window_view
    return moved(
        program, f"windows({{0}}, {shape[-1]}, 1, {axis})", source, scope, lambda x: windows(x, shape[-1], axis)
    )


@rule(RULES, 2)
def padded(program, shape, scope):
    need(shape and all(shape))
    befores = [program.rng.randint(0, min(size - 1, 5)) for size in shape]
    widths = [[before, program.rng.randint(0, min(size - before - 1, 5))] for before, size in zip(befores, shape)]
    source, mode = (
        tuple(size - sum(width) for size, width in zip(shape, widths)),
        program.rng.choice(["constant", "edge", "reflect"]),
    )
    return moved(program, f"pad({{0}}, {widths}, mode='{mode}')", source, scope, lambda x: np.pad(x, widths, mode))


@rule(RULES, 3)
def joined(program, shape, scope):
    axis = any_axis(program, shape)
    if 2 <= shape[axis] <= 4:
        name, join, shapes = "stack", np.stack, [shape[:axis] + shape[axis + 1 :]] * shape[axis]
    else:
        cut = program.rng.randint(0, shape[axis])
        name, join, shapes = "concat", np.concatenate, [resized(shape, axis, n) for n in (cut, shape[axis] - cut)]
    nodes = [program.expression(each, scope.whole()) for each in shapes]
    template = f"{name}({', '.join(f'{{{i}}}' for i in range(len(nodes)))}, axis={axis})"
    result = program.step(template, [n.value for n in nodes], lambda _: join([n.value.wide for n in nodes], axis))
    need(not isinstance(result, str))  # a value that the common type cannot hold
    return program.node(template, nodes, result)


@rule(RULES, 5)
def gathered(program, shape, scope):
    axis, rng = any_axis(program, shape), program.rng
    form = rng.choice(["index", "along", "mask", "replicate"])
    size = shape[axis] + rng.choice([0, 1, shape[axis]]) if form == "mask" else inputs.length(rng, 2 * shape[axis])
    if form == "mask":
        picks = program.given(inputs.laid_out(rng, program.numbers.permutation(size) < shape[axis]), "bool")
    elif form == "replicate":
        picks = program.given(np.bincount(program.numbers.integers(0, size, shape[axis]), minlength=size), "i64")
    else:
        picks = integers(program, rng.choice([0, -size]), size, shape if form == "along" else shape[axis])
    template, move = {
        "along": (
            f"gatherAlong({{0}}, {{1}}, {axis})",
            lambda x: np.take_along_axis(x, picks.value.array.astype(int), axis),
        ),
        "replicate": (f"replicateAxis({{0}}, {{1}}, {axis})", lambda x: np.repeat(x, picks.value.array, axis)),
    }.get(form, ("{0}" + subscript(axis, "{1}"), lambda x: x[along(axis, picks.value.array)]))
    return moved(program, template, resized(shape, axis, size), scope, move, picks)


@rule(RULES, 6)
def assigned(program, shape, scope):
    axis, rng = any_axis(program, shape), program.rng
    target = cast_to(program, program.expression(shape, scope.whole()), rng.choice(DTYPES))
    if rng.random() < 0.3:  # from an overlapping part of itself
        size = rng.randint(0, shape[axis])
        to, source = (slice(start, start + size, 1) for start in rng.choices(range(shape[axis] - size + 1), k=2))
        change = rng.choice(["{}", "max({}, false)", f"reverseAxis({{}}, {axis})"])
        template = (
            f"(v => {{{{ v{subscript(axis, to)} = {change.format('v' + subscript(axis, source))}; return v }}}})({{0}})"
        )
        nodes, key, update = [target], along(axis, to), target.value.wide[along(axis, source)]
        update = np.maximum(update, 0) if "max" in change else np.flip(update, axis) if "reverse" in change else update
    else:
        mask = comparison(program, shape[axis : rng.randint(axis + 1, len(shape))], scope.whole())
        key = along(axis, mask.value.array)
        selection = target.value.wide[key].shape
        update = program.expression(selection[rng.choice([0, len(selection), axis]) :], scope.whole())
        nodes = [target, mask, cast_to(program, update, target.value.dtype)]
        update = nodes[2].value.wide
        template = rng.choice(
            [
                f"booleanMaskUpdate({{0}}, {{1}}, {{2}}, {axis})",
                f"((v, m, w) => {{{{ v{subscript(axis, 'm')} = w; return v }}}})({{0}}, {{1}}, {{2}})",
            ]
        )
    expected = target.value.wide.copy()
    expected[key] = update
    return program.call(template, nodes, lambda _: expected)
