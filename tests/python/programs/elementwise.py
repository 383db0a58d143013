"""Rules for element-wise calls, guards, variables and the lambdas that run on whole arrays."""

import numpy as np

from .compare import fits, rounded
from .library import DTYPES, FLOATS, INTEGERS, NUMPY, WIDE
from .program import Node, Scope, need, rule

RULES = []
WHOLE_LITERALS = "0 1 1 2 2 3 7 31 100 127".split()
LITERALS = [*WHOLE_LITERALS, *"(-1) (-3) 255 256 1000 65536 2147483647 4294967296 9223372036854775807 true".split()]
LITERALS += "0.5 0.5 2.0 2.5 0.1 (-1.5) (-0.0) 255.0 1e10 1e30 1e300 NaN Infinity".split()


def whole_quotient(a, b):
    return np.where(b == 0, np.nan, (a - np.fmod(a, b)) / b - ((np.fmod(a, b) != 0) & ((a < 0) != (b < 0))))


def shifted(a, count, sign):
    return np.where(count < 0, np.nan, np.floor(a * 2 ** (sign * np.minimum(count, 70))))


# For floats, and for integers, where NaN or a value out of range is a fault.
ARITHMETIC = {
    "({0} + {1})": (np.add, np.add),
    "({0} - {1})": (np.subtract, np.subtract),
    "({0} * {1})": (np.multiply, np.multiply),
    "({0} / {1})": (np.divide, None),
    "({0} % {1})": (np.mod, np.mod),
    "floorDiv({0}, {1})": (np.floor_divide, whole_quotient),
    "({0} << {1})": (None, lambda a, b: shifted(a, b, 1)),
    "({0} >> {1})": (None, lambda a, b: shifted(a, b, -1)),
    "(-{0})": (np.negative, np.negative),
    "abs({0})": (np.abs, np.abs),
}
EXACT = {"min({0}, {1})": np.minimum, "max({0}, {1})": np.maximum, "sign({0})": np.sign}
EXACT |= {"clip({0}, {1}, {2})": lambda x, low, high: np.minimum(np.maximum(x, low), high)}
EXACT |= {"where({0}, {1}, {2})": lambda condition, a, b: np.where(condition != 0, a, b)}
EXACT |= {"floor({0})": np.floor, "ceil({0})": np.ceil, "trunc({0})": np.trunc, "round({0})": np.rint}
EXACT |= {"isNaN({0})": np.isnan, "isFinite({0})": np.isfinite, "(!{0})": np.logical_not}
EXACT |= {"and({0}, {1})": np.logical_and, "or({0}, {1})": np.logical_or, "xor({0}, {1})": np.logical_xor}
COMPARISONS = {"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater}
COMPARISONS |= {">=": np.greater_equal}
BITS = {"({0} & {1})": np.bitwise_and, "({0} | {1})": np.bitwise_or, "({0} ^ {1})": np.bitwise_xor, "(~{0})": np.invert}
REAL = {f"{name}({{0}})": getattr(np, name) for name in "sqrt exp log log2 log10 sin cos tan tanh".split()}
REAL |= {"atan2({0}, {1})": np.arctan2, "sigmoid({0})": lambda x: 1 / (1 + np.exp(-x)), "({0} ** {1})": np.power}


def narrowed(selected, shape):
    """Which elements of an operand of that shape reach a selected element."""
    if selected is True:
        return True
    selected = selected.any(axis=tuple(range(selected.ndim - len(shape))))
    return selected.any(axis=tuple(axis for axis, size in enumerate(shape) if size == 1), keepdims=True)


def partner(program, shape, scope, literals=LITERALS):
    """An operand that broadcasts to the shape."""
    rng, chance = program.rng, program.rng.random()
    if chance < 0.3:
        return program.literal(rng.choice(literals))
    if chance < 0.36 and shape and 0 < shape[-1] <= 9 and not scope.parameters:
        return program.literal(f"[{', '.join(rng.choices(WHOLE_LITERALS + rng.choice([[], ['0.5']]), k=shape[-1]))}]")
    if chance < 0.6 and not scope.parameters:
        shape = tuple(size if rng.random() < 0.6 else 1 for size in shape[rng.randint(0, len(shape)) :])
    return program.expression(shape, scope.deeper(selected=narrowed(scope.selected, shape)))


def operands(program, template, shape, scope):
    nodes = [program.expression(shape, scope.deeper())]
    nodes += [partner(program, shape, scope) for _ in range(template.count("{") - 1)]
    if program.rng.random() < 0.3:
        program.rng.shuffle(nodes)
    return nodes


def as_integers(program, node):
    is_integer = node.value.dtype not in FLOATS
    return node if is_integer else cast_to(program, node, program.rng.choice(INTEGERS))


def is_weak(program, value):
    """Whether it gives way to a narrower dtype of its kind."""
    narrow = "f16" if value.dtype in FLOATS else "u8"
    if value.dtype[1:] != "64":
        return False
    met = program.run(f"max({{0}}, cast(0, '{narrow}'))", [value])
    return isinstance(met, str) or met.dtype == narrow


def apply(program, template, nodes, shape, scope, exact, portable=True):
    """`exact` takes the result's dtype and the operands' numbers. A fault counts only where it is selected."""
    values = [node.value for node in nodes]
    result = program.step(template, values, lambda dtype: exact(dtype, *(value.wide for value in values)), portable)
    if not isinstance(result, str):
        return program.node(template, nodes, result)
    # A weak number that does not fit is refused whatever is selected.
    need("cannot hold" not in result or not any(is_weak(program, value) for value in values))

    def only(selected):
        mask = program.given(np.broadcast_to(selected, shape), "bool").value
        fills = ["true" if value.dtype == "bool" else len(values) - 1 for value in values]
        masked = [program.run(f"where({{0}}, {{1}}, {fill})", [mask, value]) for value, fill in zip(values, fills)]
        return program.run(template, masked)

    harmless = program.node(template, nodes, only(False))
    dtype, numbers = harmless.value.dtype, [value.wide for value in values]
    converted = numbers[1:] if template.startswith("where") else numbers
    is_due = dtype in INTEGERS and not all(fits(wide, dtype).all() for wide in (*converted, exact(dtype, *numbers)))
    program.agree(not is_due and result, "a needless fault", template, {f"{{{i}}}": v for i, v in enumerate(values)})
    if not isinstance(selected := only(scope.selected), str):
        return Node(harmless.text, selected)
    program.note_fault(result, scope)
    return harmless


def computed(program, template, nodes, shape, scope):
    if template in EXACT:
        return apply(program, template, nodes, shape, scope, lambda _, *numbers: EXACT[template](*numbers))
    of_floats, of_integers = ARITHMETIC[template]
    nodes = nodes if of_floats else [as_integers(program, node) for node in nodes]

    def exact(dtype, *numbers):
        return of_floats(*(wide.astype(NUMPY[dtype]) for wide in numbers)) if dtype in FLOATS else of_integers(*numbers)

    return apply(program, template, nodes, shape, scope, exact)


@rule(RULES, 28, in_lambdas=True)
def arithmetic(program, shape, scope):
    template = program.rng.choice([*ARITHMETIC, *list(ARITHMETIC)[:4] * 3])
    return computed(program, template, operands(program, template, shape, scope), shape, scope)


@rule(RULES, 8)
def run_of_operators(program, shape, scope):
    """Several operators in one dtype, perhaps on a channel of pixels, which one kernel takes together."""
    rng, dtype = program.rng, program.rng.choice(["f32", "f32", "f64", "i32", "i32", "i64"])
    if rng.random() < 0.4:
        pixels = program.numbers.integers(0, 256, (*shape, rng.choice([1, 3, 4])), "u1")
        node = program.given(pixels[..., -1], "u8")
    else:
        node = program.expression(shape, scope.deeper())
    node = cast_to(program, node, dtype)
    for _ in range(rng.choice([2, 2, 3, 4, 6, 9, 40])):
        other = partner(program, shape, scope._replace(depth=1), WHOLE_LITERALS)
        nodes = [node, cast_to(program, other, dtype)][:: rng.choice([1, 1, -1])]
        node = computed(
            program, rng.choice([*list(ARITHMETIC)[: 3 + (dtype in FLOATS)], *list(EXACT)[:2]]), nodes, shape, scope
        )
    return node


@rule(RULES, 14, in_lambdas=True)
def selection(program, shape, scope):
    template = program.rng.choice([*EXACT, *list(EXACT)[:5]])
    return computed(program, template, operands(program, template, shape, scope), shape, scope)


@rule(RULES, 8, in_lambdas=True)
def comparison(program, shape, scope):
    sign = program.rng.choice(list(COMPARISONS))
    nodes = operands(program, "{0} {1}", shape, scope)
    numbers = [node.value.wide for node in nodes]
    for i, (mine, other) in enumerate([nodes, nodes[::-1]]):
        if mine.value.dtype == "f64" and other.value.dtype in FLOATS and is_weak(program, mine.value):
            near = rounded(numbers[i], other.value.dtype)
            numbers[i] = np.where(np.isinf(near) | (near == 0), numbers[i], near)
    return program.call(f"({{0}} {sign} {{1}})", nodes, lambda _: COMPARISONS[sign](*numbers))


@rule(RULES, 4, in_lambdas=True)
def bit_operation(program, shape, scope):
    template = program.rng.choice(list(BITS))
    nodes = [as_integers(program, node) for node in operands(program, template, shape, scope)]

    def exact(dtype, *numbers):
        return BITS[template](*(wide.astype(NUMPY[dtype]) for wide in numbers)).astype(WIDE)

    return apply(program, template, nodes, shape, scope, exact)


@rule(RULES, 6, in_lambdas=True)
def real_function(program, shape, scope):
    template = program.rng.choice([*REAL, "({0} ** {1})", "({0} ** {1})"])
    nodes = operands(program, template, shape, scope)

    def exact(dtype, *numbers):
        if dtype not in FLOATS:
            return np.where(numbers[1] < 0, np.nan, np.power(*numbers))
        if "**" in template and numbers[1].ndim == 0 and rounded(numbers[1], dtype) == 0.5:
            return np.sqrt(rounded(numbers[0], dtype)), np.sqrt(rounded(numbers[0], dtype))
        result = REAL[template](*(rounded(wide, dtype) for wide in numbers))
        is_free = np.isnan(sum(numbers)) & (result == 1)  # a signalling NaN to the power of 0 is NaN
        return result, np.where(is_free, np.inf, abs(result))

    return apply(program, template, nodes, shape, scope, exact, portable=False)


def cast_to(program, node, dtype):
    def exact(_):
        wide = node.value.wide
        if dtype not in INTEGERS:
            return wide != 0 if dtype == "bool" else wide
        info = np.iinfo(NUMPY[dtype])
        return np.where(np.isnan(wide), 0, np.clip(np.trunc(wide), WIDE(info.min), WIDE(info.max)))

    return program.call(f"cast({{0}}, '{dtype}')", [node], exact)


@rule(RULES, 10, in_lambdas=True)
def cast(program, shape, scope):
    return cast_to(program, program.expression(shape, scope.deeper()), program.rng.choice(DTYPES))


@rule(RULES, 12, in_lambdas=True)
def guard(program, shape, scope):
    condition = program.rng.choice([comparison, comparison, type(program).expression])(program, shape, scope.deeper())
    truth = np.asarray(condition.value.wide != 0)

    def branch(wanted):
        inside = scope.deeper(selected=np.asarray((truth == wanted) & scope.selected))
        return partner(program, shape, inside, WHOLE_LITERALS + ["0.5"]) if shape else program.expression((), inside)

    form = program.rng.choice(["?:", "?:", "&&", "||"])
    if form != "?:":
        nodes = [condition, branch(form == "&&")]
        exact = np.logical_and if form == "&&" else np.logical_or
        return program.call(f"({{0}} {form} {{1}})", nodes, lambda _: exact(truth, nodes[1].value.wide))
    nodes = [condition, branch(True), branch(False)]
    result = program.step(
        "({0} ? {1} : {2})",
        [node.value for node in nodes],
        lambda _: np.where(truth, *(n.value.wide for n in nodes[1:])),
    )
    need(not isinstance(result, str))  # a branch that the common type cannot hold
    return program.node("({0} ? {1} : {2})", nodes, result)


@rule(RULES, 6)
def variable(program, shape, scope):
    node, name = program.expression(shape, Scope(scope.depth - 1)), program.new_name("t")
    program.statements.append(f"{name} = {node.text}")
    program.variables.append(Node(name, node.value))
    return program.variables[-1]


def lambda_on(program, values, shape, scope):
    """An element-wise lambda, and its value on arguments of that shape."""
    parameters = tuple(Node(program.new_name("a"), value) for value in values)
    body = program.expression(shape, scope._replace(parameters=parameters, depth=program.rng.randint(1, 3)))
    return Node(f"(({', '.join(parameter.text for parameter in parameters)}) => {body.text})", body.value)


@rule(RULES, 4)
def called_lambda(program, shape, scope):
    arguments = [program.expression(shape, scope.whole()) for _ in range(program.rng.randint(1, 3))]
    function = lambda_on(program, [node.value for node in arguments], shape, scope)
    return Node(f"{function.text}({', '.join(node.text for node in arguments)})", function.value)


def stretched(program, value, shape, suffix=""):
    return program.run(f"where(zeros({list(shape)}, 'bool'), {{0}}{suffix}, {{0}}{suffix})", [value])


@rule(RULES, 5)
def mapped_lambda(program, shape, scope):
    need(shape)
    if program.rng.random() < 0.5:
        shapes = [tuple(size if program.rng.random() < 0.8 else 1 for size in shape), shape]
        template, suffixes = "map({2}, {0}, {1})", ["", ""]
    else:
        split = program.rng.randint(0, len(shape))
        shapes = [shape[:split], shape[split:]]
        need(all(shapes))
        template, suffixes = "outer({0}, {1}, {2})", [f"[...{', newaxis' * len(shapes[1])}]", ""]
    arguments = [program.expression(each, scope.whole()) for each in shapes]
    need(all(0 not in each for each in shapes))
    values = [stretched(program, node.value, shape, suffix) for node, suffix in zip(arguments, suffixes)]
    function = lambda_on(program, values, shape, scope.whole())
    strong = (
        function.value if isinstance(function.value, str) else program.run("cast({0}, dtype({0}))", [function.value])
    )
    return Node(template.format(*(node.text for node in (*arguments, function))), strong)
