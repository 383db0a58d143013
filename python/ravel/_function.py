"""Function: compiled programs, and the built-ins of the function table."""

from typing import TYPE_CHECKING, Any

from . import _core, _table

if TYPE_CHECKING:
    import inspect

    from ._buffer import Buffer


class Function(_core.Function):
    """A built-in or a compiled program. Call it, or pass it to another function."""

    __module__ = "ravel"
    _source: str | None = None
    _row: _table.Row | None = None

    def into(self, out: "Buffer", /, *args: object, **inputs: object) -> None:
        """Calls the function, with its last pass writing straight into `out`, whose dtype the result must have."""
        with out._writing:
            out._receive(self, (*args, inputs) if inputs else args)

    @property
    def __signature__(self) -> "inspect.Signature | None":
        return self._row.signature() if self._row else None

    def __repr__(self) -> str:
        if self._row:
            return f"ravel.{self._row.python_name}"
        return "<ravel.Function>" if self._source is None else f"ravel.compile({self._source!r})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        if self._row:
            return self._row.python_name
        if self._source is None:
            raise TypeError("a function that a program returned cannot be pickled; make it with ravel.compile")
        return compile, (self._source,)


def compile(source: str, /) -> Function:
    """Parses a program once, for many calls.

    One that ends in a function, such as "x => x * 2", takes that function's arguments. Any other takes named inputs.
    """
    function: Function = _core.compile(source)
    function._source = source
    return function


def make_builtins() -> dict[str, Function]:
    functions = {}
    for row in _table.rows():
        function: Function = _core.builtin(row.name)
        name = row.python_name
        vars(function).update(_row=row, __name__=name, __qualname__=name, __doc__=row.docstring())
        functions[name] = function
    return functions
