"""Arrays as aligned grids of text, with the middle of a large one left out."""

import math
from collections.abc import Sequence
from typing import Any

from . import _core

_MOST_SHOWN_WHOLE = 1000
_EDGE_ITEMS = 3
_LINE_WIDTH = 100

# The text of an atom, or the cells of the items that are shown.
_Cells = str | list["_Cells"]


def is_elided(array: _core.Array) -> bool:
    return math.prod(array.shape) > _MOST_SHOWN_WHOLE


def grid(array: _core.Array, indent: int) -> str:
    """The text, whose later lines start `indent` columns in."""
    if 0 in array.shape:
        return "[]"
    cells = _cells(array, is_elided(array))
    return _lay_out(cells, 0 if array.dtype == "any" else _width(cells), indent)


def _cells(value: Any, elide: bool, copies: int = 1) -> _Cells:
    """`copies` is how many values are shown at this depth. Past a limit, only first items are."""
    if not isinstance(value, _core.Array):
        return repr(value)
    if not value.shape and value.dtype in ("c64", "c128"):
        real, imag = (_core.builtin(part)(value)._json() for part in ("real", "imag"))
        return f"{real}{'' if imag.startswith('-') else '+'}{imag}j"
    if not value.shape:
        return str(value.tolist()) if value.dtype == "bool" else value._json()
    length = len(value)
    elide = elide or is_elided(value)
    shown: Sequence[int | None] = range(length)
    if elide and length > 1 and copies > _MOST_SHOWN_WHOLE // 4:
        shown = (0, None)
    elif elide and length > 2 * _EDGE_ITEMS:
        shown = (*range(_EDGE_ITEMS), None, *range(-_EDGE_ITEMS, 0))
    return ["..." if i is None else _cells(value[i], elide, copies * len(shown)) for i in shown]


def _width(cells: _Cells) -> int:
    if isinstance(cells, str):
        return 0 if cells == "..." else len(cells)
    return max(map(_width, cells))


def _lay_out(cells: _Cells, width: int, indent: int) -> str:
    if isinstance(cells, str):
        return cells if cells == "..." else cells.rjust(width)
    items = [_lay_out(cell, width, indent + 1) for cell in cells]
    is_row = width == 0 or all(isinstance(cell, str) for cell in cells)
    per_line = max(1, (_LINE_WIDTH - indent) // (max(map(len, items), default=0) + 2)) if is_row else 1
    lines = (", ".join(items[start : start + per_line]) for start in range(0, len(items), per_line))
    return "[" + (",\n" + " " * (indent + 1)).join(lines) + "]"
