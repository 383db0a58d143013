"""One random program, and the unfused evaluation that grows with it."""

import math
import random
from typing import NamedTuple

import numpy as np

from . import inputs
from .compare import bit_difference, value_difference
from .library import DTYPES, Context, Value, lib

CONTEXTS = [(Context(isa, 1), Context(isa, 3)) for isa in ("baseline", "avx2", "")]


class Node(NamedTuple):
    text: str
    value: Value


class Scope(NamedTuple):
    """Where an expression stands."""

    depth: int  # how much deeper it may go
    selected: object = True  # the elements in which a fault counts
    may_fail: bool = True  # not where a guard may or may not reach
    parameters: tuple = ()  # of the element-wise lambda that it is in

    def deeper(self, **changes):
        return self._replace(depth=self.depth - 1, **changes)

    def whole(self):
        """For an operand of a function that is not element-wise."""
        return Scope(self.depth - 1, may_fail=self.may_fail and self.selected is True)


class Unsuitable(Exception):
    """A rule cannot make this shape, or made a fault where there should be none."""


def need(condition):
    if not condition:
        raise Unsuitable


class Program:
    def __init__(self, seed, rules):
        self.seed, self.rules = seed, rules
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.own, self.other = (CONTEXTS[0], CONTEXTS[1 + seed // 2 % 2])[:: (-1) ** seed]
        self.inputs, self.arrays, self.statements, self.variables = {}, {}, [], []
        self.steps = self.names = self.transposes = 0
        self.fault = None  # the message of a step that failed
        self.portable = True  # whether every instruction set must give the same bits

    @property
    def fails(self):
        return self.fault is not None

    def __enter__(self):
        for context in (*self.own, *self.other):
            lib.rv_begin(context.cx)
        return self

    def __exit__(self, *_):
        for context in (*self.own, *self.other):
            lib.rv_end(context.cx)

    def new_name(self, letter):
        self.names += 1
        return f"{letter}{self.names}"

    def agree(self, difference, what, source, operands):
        if difference:
            forms = [
                f"{name}: {value.dtype} {value.shape} by {lib.rv_strides(value.pointer)[: len(value.shape)]}"
                for name, value in operands.items()
                if name in source
            ]
            raise AssertionError("\n  ".join([f"seed {self.seed}, {what}: {difference}", source, *forms]))

    def given(self, array, dtype):
        """A new input."""
        name = self.new_name("x")
        self.arrays[name] = array, array.tobytes()
        self.inputs[name] = self.own[0].wrap(array, dtype)
        return Node(name, self.inputs[name])

    def literal(self, text):
        return Node(text, self.own[0].run(text, {}))

    def run(self, template, values):
        """One call, unchecked. A fault is a string."""
        operands = {f"p{i}": value for i, value in enumerate(values)}
        return self.own[0].run(template.format(*operands), operands)

    def step(self, template, values, expect=None, portable=True):
        """One call, checked. `expect` takes the result's dtype, and gives exact numbers, or those and a scale."""
        operands = {f"p{i}": value for i, value in enumerate(values)}
        source = template.format(*operands)
        result, foreign = self.own[0].run(source, operands), self.other[0].run(source, operands)
        self.steps += 1
        self.portable &= portable
        if isinstance(result, str) or isinstance(foreign, str) or portable:
            self.agree(bit_difference(foreign, result), self.other[0].name, source, operands)
        if isinstance(result, str):
            return result
        if max(math.prod(value.shape) for value in (result, *values)) > 4000:
            self.agree(bit_difference(self.own[1].run(source, operands), result), self.own[1].name, source, operands)
        expected = expect(result.dtype) if expect else None
        for context, value in [(self.own[0], result), (self.other[0], foreign)][: 1 if portable else 2]:
            if expected is not None:
                difference = value_difference(value, *(expected if isinstance(expected, tuple) else [expected]))
                self.agree(difference, f"{context.name} against NumPy", source, operands)
        return result

    def call(self, template, nodes, expect=None, portable=True):
        """A node for a call that has no reason to fail."""
        result = self.step(template, [node.value for node in nodes], expect, portable)
        return self.node(template, nodes, result)

    def node(self, template, nodes, result):
        operands = {f"p{i}": node.value for i, node in enumerate(nodes)}
        self.agree(isinstance(result, str) and result, "a valid call", template.format(*operands), operands)
        return Node(template.format(*(node.text for node in nodes)), result)

    def note_fault(self, message, scope):
        """Most programs should succeed."""
        need(scope.may_fail and self.rng.random() < 0.6)
        self.fault = self.fault or message

    def leaf(self, shape, scope, dtypes=DTYPES):
        if scope.parameters:
            return self.rng.choice(scope.parameters)
        known = [node for node in self.variables if node.value.shape == shape]
        if known and self.rng.random() < 0.4:
            return self.rng.choice(known)
        dtype = self.rng.choice(self.rng.choice([dtypes, self.favourites]))
        self.variables.append(self.given(inputs.array(self.rng, self.numbers, dtype, shape), dtype))
        return self.variables[-1]

    def expression(self, shape, scope):
        """A node of exactly that shape."""
        need(math.prod(shape) <= self.largest and len(shape) <= 6)
        rules = [rule for rule in self.rules if rule.in_lambdas or not scope.parameters]
        for _ in range(4 if scope.depth > 0 and self.rng.random() < 0.95 else 0):
            before = self.fault, self.portable, len(self.statements), len(self.variables)
            try:
                node = self.rng.choices(rules, [rule.weight for rule in rules])[0](self, shape, scope)
            except Unsuitable:
                self.fault, self.portable = before[:2]
                del self.statements[before[2] :], self.variables[before[3] :]
                continue
            self.agree(node.value.shape != shape and f"{node.value.shape} should be {shape}", "shape", node.text, {})
            return node
        return self.leaf(shape, scope)

    def build_and_check(self):
        shape = inputs.shape(self.rng)
        is_large = math.prod(shape) > 30000
        self.largest = inputs.LARGEST if is_large or self.rng.random() < 0.02 else 40000
        self.favourites = self.rng.sample(DTYPES, 2)  # some kernels run only when both operands have one dtype
        result = self.expression(shape, Scope(self.rng.randint(2, 3 if is_large else 5)))
        source = "\n".join([*self.statements, result.text])
        expected = self.fault or result.value
        for context in [*self.own, *self.other[: self.portable]]:
            self.agree(
                bit_difference(context.run(source, self.inputs), expected),
                f"fused, {context.name}",
                source,
                self.inputs,
            )
        written = self.own[0].run(source, self.inputs, like=result.value)
        self.agree(bit_difference(written, expected), "into a buffer", source, self.inputs)
        for name, (array, before) in self.arrays.items():
            self.agree(array.tobytes() != before and "changed", f"the input {name}", source, {})


def rule(rules, weight, in_lambdas=False):
    """Adds a function (program, shape, scope) -> Node to a list of rules."""

    def add(function):
        function.weight, function.in_lambdas = weight, in_lambdas
        rules.append(function)
        return function

    return add
