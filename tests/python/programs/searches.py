"""Rules for sorts, searches and the functions around a model."""

import numpy as np

from .arrangement import any_axis, inserted, moved, resized
from .elementwise import cast_to, is_weak
from .folds import folded_length, summed
from .library import DTYPES, NUMPY
from .program import need, rule

RULES = []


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


@rule(RULES, 2)
def bisected(program, shape, scope):
    side = program.rng.choice(["left", "right"])
    keys, queries = (program.expression(each, scope.whole()) for each in ((folded_length(program, ()),), shape))
    need(not is_weak(program, queries.value))
    nodes = [program.call("sort({0})", [keys]), queries]
    template = f"searchSorted({{0}}, {{1}}, '{side}')"
    return program.call(template, nodes, lambda _: np.searchsorted(*(node.value.wide for node in nodes), side))


@rule(RULES, 2)
def pattern_found(program, shape, scope):
    need(shape and all(shape))
    node = cast_to(program, program.expression(shape, scope.whole()), program.rng.choice(DTYPES))
    sizes = [program.rng.randint(1, min(size, 5)) for size in shape[-program.rng.randint(1, 2) :]]
    x, axes = node.value.wide, tuple(range(-len(sizes), 0))
    windows = np.lib.stride_tricks.sliding_window_view(x, sizes, axes)
    found = (windows == windows[(-1,) * len(shape)]).all(axes)
    corner = ", ".join(["-1"] * (len(shape) - len(sizes)) + [f"-{size}:" for size in sizes])
    exact = np.pad(found, [(0, whole - part) for whole, part in zip(shape, found.shape)])
    return program.call(f"(v => findArray(v, v[{corner}]))({{0}})", [node], lambda _: exact)


@rule(RULES, 2)
def quantile(program, shape, scope):
    axis, fraction = program.rng.randint(0, len(shape)), program.rng.choice([0, 0.25, 0.5, 0.9, 1])
    node = program.expression(inserted(shape, axis, folded_length(program, shape)), scope.whole())
    x = node.value.wide
    need(x.size and not np.isinf(x).any())
    exact = np.quantile(x, fraction, axis), abs(x).max(axis) * x.shape[axis]
    return program.call(f"quantile({{0}}, {fraction}, {axis})", [node], lambda _: exact, portable=False)


@rule(RULES, 2)
def quantized(program, shape, scope):
    dtype, scale, zero = (program.rng.choice(each) for each in (["u8", "i8", "i16", "u16"], [1, 0.5, 0.1], [0, 3, 127]))
    node, info = cast_to(program, program.expression(shape, scope.whole()), "f32"), np.iinfo(NUMPY[dtype])
    steps = np.clip(np.rint(np.nan_to_num(node.value.array) / np.float32(scale)) + zero, info.min, info.max)
    node = program.call(f"quantize({{0}}, {scale}, {zero}, '{dtype}')", [node], lambda _: steps)
    if program.rng.random() < 0.5:
        return node
    return program.call(f"dequantize({{0}}, {scale}, {zero})", [node], lambda _: (steps - zero) * np.float32(scale))
