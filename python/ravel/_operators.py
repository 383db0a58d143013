"""Operators with a NumPy array or scalar on the left. NumPy makes them ufuncs, which it offers to the operands."""

import sys
from typing import Any

from . import _core

_BUILTINS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "floor_divide": "floorDiv",
    "remainder": "mod",
    "power": "pow",
    "matmul": "matmul",
    "left_shift": "shiftLeft",
    "right_shift": "shiftRight",
    "bitwise_and": "bitAnd",
    "bitwise_or": "bitOr",
    "bitwise_xor": "bitXor",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}


def _left_operand(value: Any) -> Any:
    """As a Ravel value, or None if it is not NumPy's or only NumPy can work on it."""
    numpy = sys.modules["numpy"]
    try:
        return _core.asarray(value) if isinstance(value, numpy.ndarray | numpy.generic) else None
    except TypeError:
        return None


def _for_numpy(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_for_numpy, value))
    return sys.modules["numpy"].asarray(value) if isinstance(value, _core.Array) else value


def run_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """An operator follows Ravel's number rules, as it would with the operands swapped. All else is NumPy's."""
    name = _BUILTINS.get(ufunc.__name__) if method == "__call__" else None
    in_place = list(options) == ["out"] and options["out"][0] is inputs[0]
    left = _left_operand(inputs[0]) if name and (in_place or not options) else None
    if name is None or left is None:
        return getattr(ufunc, method)(*_for_numpy(inputs), **{key: _for_numpy(each) for key, each in options.items()})
    result = _core.builtin(name)(left, inputs[1])
    if not in_place:
        return result
    inputs[0][...] = _for_numpy(_core.eval("x[...] = result", x=left, result=result))
    return inputs[0]


def run_function(function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """NumPy's functions keep NumPy's rules. Left alone, numpy.sum and its like would call an Array's own methods."""
    ndarray = sys.modules["numpy"].ndarray
    if all(issubclass(kind, _core.Array) or kind is ndarray for kind in types):
        function = getattr(function, "__wrapped__", function)  # which does not ask the arguments again
    return function(*_for_numpy(args), **{key: _for_numpy(each) for key, each in options.items()})
