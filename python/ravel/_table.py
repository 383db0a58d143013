"""The library's function table, in Python's spelling. Docstrings, signatures and type stubs all come from here."""

import keyword
import re
from typing import TYPE_CHECKING, NamedTuple

from . import _core

if TYPE_CHECKING:
    import inspect


def snake_case(name: str) -> str:
    """reduceAxis is reduce_axis, isNaN is is_nan, and the keyword `not` is not_."""
    snake = re.sub(r"(?<=[a-z0-9])[A-Z]", lambda capital: "_" + capital[0].lower(), name.replace("NaN", "Nan"))
    return snake + "_" if keyword.iskeyword(snake) else snake


class Row(NamedTuple):
    name: str
    parameters: str
    help: str
    example: str
    result: str
    positional: int  # if not 0, parameters past this many must be named

    @property
    def python_name(self) -> str:
        return snake_case(self.name)

    def docstring(self) -> str:
        return f"{self.help}\n\nIn a program, {self.example} gives {self.result}."

    def signature(self) -> "inspect.Signature":
        import inspect  # slow to import, and seldom needed
        import json

        parameters: list[inspect.Parameter] = []
        kind: inspect._ParameterKind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        for rest, name, default in re.findall(r"(\.\.\.)?(\w+)(?:=(\[.*?\]|[^,]+))?", self.parameters):
            if len(parameters) == self.positional > 0:
                kind = inspect.Parameter.KEYWORD_ONLY
            if rest:
                parameters.append(inspect.Parameter(snake_case(name), inspect.Parameter.VAR_POSITIONAL))
                kind = inspect.Parameter.KEYWORD_ONLY
            else:
                value = json.loads(default.replace("'", '"')) if default else inspect.Parameter.empty
                parameters.append(inspect.Parameter(snake_case(name), kind, default=value))
        return inspect.Signature(parameters)


def rows() -> list[Row]:
    return [Row(*row) for row in _core.table()]
