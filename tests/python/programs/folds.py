"""Rules that combine elements: summaries, folds, scans, products, sorts and searches."""

import math

import numpy as np

from . import inputs
from .arrangement import any_axis, inserted, moved, resized, transposed
from .compare import fits, value_difference
from .elementwise import cast_to, is_weak, lambda_on, stretched
from .library import FLOATS, WIDE
from .program import Scope, need, rule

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
    program.note_fault(result, scope.whole())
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


@rule(RULES, 4)
def lambda_fold(program, shape, scope):
    """A fold or scan by any element-wise lambda, against calling it on one whole item after another."""
    is_scan = bool(shape) and program.rng.random() < 0.4
    axis = any_axis(program, shape) if is_scan else program.rng.randint(0, len(shape))
    source = shape if is_scan else inserted(shape, axis, program.rng.choice([2, 3, 4, 9, 33, 300]))
    need(all(source) and 2 <= source[axis] <= 300 and math.prod(source) <= program.largest)
    node = program.expression(source, scope.whole())
    need(not is_weak(program, node.value))
    items = [program.run(f"{{0}}[{':, ' * axis}{i}:{i + 1}]", [node.value]) for i in range(source[axis])]
    function = lambda_on(program, items[:2], items[0].shape, Scope(0, may_fail=False)).text
    need(function.count("(") > 3 and not any(name in function for name in ("<<", ">>", "~", "^", " & ", " | ")))
    running = items[:1]
    for item in items[1:]:
        running.append(program.run(function + "({0}, {1})", [running[-1], item]))
        need(not isinstance(running[-1], str) and not is_weak(program, running[-1]))
    need(len({value.dtype for value in running}) == 1 or node.value.dtype in ("u8", "i8", "i16", "u16"))
    need(len({value.dtype for value in running[1:]}) == 1)
    running[0] = program.run(f"cast({{0}}, '{running[1].dtype}')", items[:1])
    exact = np.concatenate([value.wide for value in running], axis) if is_scan else running[-1].wide.squeeze(axis)
    template = f"{'scanAxis' if is_scan else 'reduceAxis'}({{0}}, {function}, {axis})"
    result = program.node(template, [node], program.run(template, [node.value]))
    program.agree(value_difference(result.value, exact), "against item by item", template, {"{0}": node.value})
    program.portable = False
    return result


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
        program.agree(
            not isinstance(result, str) and f"misses {terms}",
            "a product",
            template,
            {"{0}": nodes[0].value, "{1}": nodes[1].value},
        )
        program.note_fault(result, scope.whole())
        return program.node(template, nodes, program.run(f"zeros({list(shape)}, 'i64')", []))
    total = FOLDS[fold].reduce(terms.wide, split)
    exact = total, abs(terms.wide).sum(split) * size + size * WIDE(1e-37)
    return may_overflow(
        program, template, nodes, shape, scope, lambda _: exact, False, lambda: np.asarray(total, WIDE), "i32"
    )


@rule(RULES, 4)
def sorted_along(program, shape, scope):
    axis, form = any_axis(program, shape), program.rng.choice(["sort", "argsort", "topK"])
    if form != "topK":
        return moved(
            program, f"{form}({{0}}, {axis})", shape, scope, lambda x: getattr(np, form)(x, axis, kind="stable")
        )
    count = shape[axis]
    source = resized(shape, axis, count + folded_length(program, resized(shape, axis, 1)) - 1)

    def best(x):
        return np.argsort(-x, axis, kind="stable").take(range(count), axis)

    return moved(program, f"topK({{0}}, {count}, {axis}).indices", source, scope, best)


@rule(RULES, 3)
def searched(program, shape, scope):
    name = program.rng.choice(["member", "indexOfArray", "lastIndexOfArray"])
    nodes = [program.expression(each, scope.whole()) for each in ((folded_length(program, ()),), shape)]
    need(not any(is_weak(program, node.value) for node in nodes))
    keys, queries = (node.value.wide for node in nodes)
    order = np.argsort(keys, kind="stable")
    places = (
        np.searchsorted(keys[order], queries, "right") - 1 if "last" in name else np.searchsorted(keys[order], queries)
    )
    candidates = order[np.clip(places, 0, len(keys) - 1)]
    indices = np.where(keys[candidates] == queries, candidates, -1)
    if name == "member":
        return program.call("member({1}, {0})", nodes, lambda _: indices >= 0)
    return program.call(name + "({0}, {1})", nodes, lambda _: indices)


@rule(RULES, 1)
def softmax(program, shape, scope):
    axis = any_axis(program, shape)
    need(all(shape))
    node = cast_to(program, summed(program, shape, scope, fuses=False), program.rng.choice(["f32", "f64"]))
    below = node.value.wide - node.value.wide.max(axis, keepdims=True)
    exact = np.exp(below) / np.exp(below).sum(axis, keepdims=True)
    scale = np.nan_to_num(exact * (8 - below)) + 1e-30
    return program.call(f"softmax({{0}}, {axis})", [node], lambda _: (exact, scale), portable=False)
