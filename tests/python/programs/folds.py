"""Rules that combine elements: summaries, folds, scans, and products."""

import math
import re

import numpy as np

from . import inputs
from .arrangement import any_axis, inserted, resized, transposed
from .compare import bit_difference, fits, value_difference
from .elementwise import cast_to, is_weak, lambda_on, stretched
from .library import DTYPES, FLOATS, WIDE
from .program import Node, Scope, need, rule

RULES = []
FOLDS = {"add": np.add, "min": np.minimum, "max": np.maximum, "and": np.logical_and, "or": np.logical_or}
FOLDS |= {"xor": np.logical_xor, "((s, x) => x + s)": np.add}


def folded_length(program, shape):
    most = program.rng.choice([64, 5000, program.largest]) // max(math.prod(shape), 1)
    return inputs.length(program.rng, most) if program.rng.random() < 0.8 else max(most, 1)


def may_overflow(program, template, nodes, shape, scope, expect, portable, bound, limit="i64"):
    """A call that may fail only if the numbers from `bound` pass the dtype `limit`."""
    result = program.step(template, [node.value for node in nodes], expect, portable)
    if not isinstance(result, str) or fits(bound(), limit).all():
        return program.node(template, nodes, result)
    return failing(program, template, nodes, shape, scope, result, result)


def failing(program, template, nodes, shape, scope, result, fault):
    """A node for a call that must fail, with zeros for the program to go on with."""
    operands = {f"{{{i}}}": node.value for i, node in enumerate(nodes)}
    program.agree(bit_difference(result, fault), "against its steps", template, operands)
    program.note_fault(fault, scope.whole())
    return program.node(template, nodes, program.run(f"zeros({list(shape)}, 'i64')", []))


def summed(program, shape, scope, fuses=True):
    """An operand whose layout sets the order of a float sum. A fused transpose that is finished on the way is stored
    row-major, where an unfused one is a view, so any transpose must come straight before the sum."""
    is_direct = fuses and program.rng.random() < 0.15
    node = (transposed if is_direct else type(program).expression)(program, shape, scope.whole())
    need(len(shape) == 1 or program.transposes == is_direct)
    return node


def sum_limit(node):
    return "u64" if node.value.dtype == "u64" else "i64"


@rule(RULES, 12)
def summary(program, shape, scope):
    rng = program.rng
    name = rng.choice("sum sum sum mean min max argmin argmax prod std any all".split())
    axis, keepdims = rng.randint(0, len(shape)), False
    source = inserted(shape, axis, folded_length(program, shape))
    if 1 in shape and rng.random() < 0.5:
        axis, keepdims = shape.index(1), True
        source = resized(shape, axis, source[axis] if source[axis] > 1 else folded_length(program, shape))
    elif not shape and rng.random() < 0.8:
        axis, source = None, inputs.shape(rng)
    need(all(source))
    is_rounded = name in ("sum", "mean", "std", "prod")
    node = summed(program, source, scope) if is_rounded else program.expression(source, scope.whole())
    x, skipnan = node.value.wide, rng.random() < 0.2 and name not in ("any", "all")
    options = {"axis": axis, "keepdims": keepdims}
    need(not (skipnan and "arg" in name and np.isnan(x).all(axis).any()))
    template = f"{name}({{0}}, axis={axis}, keepdims={keepdims}, skipnan={skipnan})".lower().replace("none", "null")

    def exact(dtype=None):
        if name == "prod":  # a float product's overflow depends on its order
            return None if dtype in FLOATS else np.where((x == 0).any(**options), 0, np.prod(x, **options))
        if skipnan and "arg" in name:  # NumPy's takes NaN for an infinity
            return np.argmax(x == getattr(np, "nan" + name[3:])(x, axis, keepdims=True), **options)
        result = getattr(np, "nan" * skipnan + name)(x, **options)
        if name == "std":
            largest = np.nanmax(abs(x), **options)
            return result, np.where(largest > 1e150, np.inf, 4 * largest + 1e-140)
        total = np.nansum(abs(x), **options)
        scale = np.where(
            total > 1e307, np.inf, 4 * total / (x.size // total.size if name == "mean" and not skipnan else 1)
        )
        return (result, scale) if name in ("sum", "mean") else result

    return may_overflow(
        program,
        template,
        [node],
        shape,
        scope,
        exact,
        name not in ("prod", "std"),
        lambda: exact()[0] if name == "sum" else exact(),
        sum_limit(node),
    )


@rule(RULES, 6)
def fold_or_scan(program, shape, scope):
    name, form = program.rng.choice(list(FOLDS)), program.rng.choice(["reduceAxis", "scanAxis", "scanAxisLast"])
    if form == "reduceAxis":
        axis = program.rng.randint(0, len(shape))
        source = inserted(shape, axis, folded_length(program, shape))
    else:
        axis, source = any_axis(program, shape), shape
    adds = FOLDS[name] is np.add
    node = summed(program, source, scope, form == "reduceAxis") if adds else program.expression(source, scope.whole())

    def fold(x):
        if form == "reduceAxis":
            return FOLDS[name].reduce(x, axis)
        turn = (lambda y: np.flip(y, axis)) if form == "scanAxisLast" else np.asarray
        return turn(FOLDS[name].accumulate(turn(x), axis))

    x = node.value.wide
    exact = (fold(x), fold(abs(x)) * (4 if form == "reduceAxis" else source[axis])) if adds else fold(x)
    template = f"{form}({{0}}, {name}, {axis})"
    return may_overflow(
        program, template, [node], shape, scope, lambda _: exact, form == "reduceAxis", lambda: fold(x), sum_limit(node)
    )


STEPS = ["s + {}", "{} + s", "s - {}", "max(s, {})", "min({}, s)", "{0} > s ? {0} : s", "s <= {0} ? s : {0}", "s * {}"]
STEPS += [
    "s * 0.5 + {}",
    "isNaN(x) ? s : {}",
    "x > 0 ? s + {} : s",
    "max(s + {}, 0)",
    "s || {}",
    "(s * 31 + {}) % 1000",
]


@rule(RULES, 8)
def lambda_fold(program, shape, scope):
    """A fold or scan by an element-wise lambda, against calling it on one whole item after another."""
    rng, is_scan = program.rng, bool(shape) and program.rng.random() < 0.4
    axis = any_axis(program, shape) if is_scan else rng.randint(0, len(shape))
    source = shape if is_scan else inserted(shape, axis, rng.choice([2, 3, 4, 9, 33, 300 if len(shape) < 2 else 5]))
    need(all(source) and 2 <= source[axis] <= 300 and math.prod(source) <= program.largest)
    node = cast_to(program, program.expression(source, scope.whole()), rng.choice([*DTYPES, "f32", "f64", "i32"]))
    items = [program.run(f"{{0}}[{':, ' * axis}{i}:{i + 1}]", [node.value]) for i in range(source[axis])]
    parameters = (Node("s", items[0]), Node("x", items[1]))[rng.random() < 0.6 :]
    body = program.expression(items[0].shape, Scope(rng.randint(0, 2), may_fail=False, parameters=parameters)).text
    body = body if len(parameters) == 2 else rng.choice(STEPS).format(body)
    need(len(re.findall(r"\b[sx]\b|\d|[-(]", body)) > 3)  # a built-in accumulates in its own way
    function, init = f"((s, x) => {body})", rng.choice(["null", "null", "0", "1"])
    running = [items.pop(0) if init == "null" else program.literal(init).value]
    while items and not isinstance(running[-1], str):
        running.append(program.run(function + "({0}, {1})", [running[-1], items.pop(0)]))
    template = f"{'scanAxis' if is_scan else 'reduceAxis'}({{0}}, {function}, {axis}, {init})"
    result = program.run(template, [node.value])
    program.portable = False
    if isinstance(running[-1], str):
        need("overflow" in running[-1])
        return failing(program, template, [node], shape, scope, result, running[-1])
    need(
        len({(value.dtype, value.shape) for value in running[1:]}) == 1
        and running[1].shape == parameters[0].value.shape
    )
    need(not is_weak(program, running[-1]))
    first = program.run(f"cast({{0}}, '{running[1].dtype}')", running[:1])
    need(not is_scan or np.array_equal(first.wide, running[0].wide, equal_nan=True) or first.dtype in FLOATS)
    running = [first, *running[1:]][init != "null" :]
    exact = np.concatenate([value.wide for value in running], axis) if is_scan else running[-1].wide.squeeze(axis)
    made = program.node(template, [node], result)
    program.agree(value_difference(result, exact), "against item by item", template, {"{0}": node.value})
    return made


@rule(RULES, 6)
def product(program, shape, scope):
    rng = program.rng
    split, size = rng.randint(0, len(shape)), inputs.length(rng, 8 * program.largest // max(math.prod(shape), 1))
    shapes, pairs = [(*shape[:split], size), (size, *shape[split:])], inserted(shape, split, size)
    need(all(pairs))
    nodes = [program.expression(each, scope.whole()) for each in shapes]
    if rng.random() < 0.7:
        dtype = rng.choice(["f32", "f32", "f64", "i32", "i64", "u8", "i8", "bool"])
        nodes = [cast_to(program, node, dtype) for node in nodes]
    need(not any(is_weak(program, node.value) for node in nodes))
    suffix = f"[...{', newaxis' * (len(shape) - split)}]"
    values = [stretched(program, nodes[0].value, pairs, suffix), stretched(program, nodes[1].value, pairs)]
    fold, combine = rng.choice(
        [
            ("add", "mul"),
            ("add", "mul"),
            ("min", "add"),
            ("max", "add"),
            ("max", "mul"),
            ("or", "and"),
            ("max", "min"),
            ("add", "eq"),
            ("and", "eq"),
            ("add", "((x, y) => abs(x - y))"),
            ("add", "((x, y) => (x - y) ** 2)"),
            (rng.choice(list(FOLDS)), None),
            (rng.choice(list(FOLDS)), None),
        ]
    )
    combine = combine or lambda_on(program, values, pairs, Scope(0, may_fail=False)).text
    terms, template = program.run(combine + "({0}, {1})", values), f"inner({{0}}, {{1}}, {fold}, {combine})"
    if isinstance(terms, str):
        result = program.step(template, [node.value for node in nodes])
        return failing(program, template, nodes, shape, scope, result, terms)
    total = FOLDS[fold].reduce(terms.wide, split)
    exact = total, abs(terms.wide).sum(split) * size + size * WIDE(1e-37)
    return may_overflow(
        program, template, nodes, shape, scope, lambda _: exact, False, lambda: np.asarray(total, WIDE), "i32"
    )
