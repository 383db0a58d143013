"""Arrow's PyCapsule protocol, for Array and for tables."""

from typing import Any

from . import _core


class ArrowExporter:
    """The protocol lets a producer pass over a requested schema, and the consumer then casts."""

    __slots__ = ()

    def _arrow_value(self) -> object:
        return self

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return _core.export_arrow(self._arrow_value(), False)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return _core.export_arrow(self._arrow_value(), True)


class _Exported(ArrowExporter):
    def __init__(self, value: object) -> None:
        self._value = value

    def _arrow_value(self) -> object:
        return self._value


def to_arrow(value: object) -> ArrowExporter:
    """A dict of columns, or any array, as an object that PyArrow, Polars and DuckDB read."""
    return _Exported(value)
