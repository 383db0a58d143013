"""Function: compiled programs, and the built-ins of the function table."""

import contextlib
import numbers
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _core, _table

if TYPE_CHECKING:
    import inspect

    from ._buffer import Buffer


class Function(_core.Function):
    """A built-in or a compiled program. Call it, or pass it to another function."""

    __module__ = "ravel"
    _source: str | None = None
    _names: tuple[Any, ...] = ()  # the other arguments that it was compiled with
    _row: _table.Row | None = None

    def into(self, out: "Buffer | Mapping[str, Buffer]", /, *args: object, **inputs: object) -> None:
        """Calls the function, with its last pass writing straight into `out`, whose dtype the result must have.

        A function that returns a record takes a dict with a buffer for each field.
        """
        arguments = (*args, inputs) if inputs else args
        if isinstance(out, _core.Buffer):
            with out._writing:
                out._receive(self, arguments)
            return
        fields = dict(out) if isinstance(out, Mapping) else None
        if fields is None or not all(isinstance(buffer, _core.Buffer) for buffer in fields.values()):
            raise TypeError("into takes a ravel.Buffer, or a dict of them")
        with contextlib.ExitStack() as locks:
            for buffer in sorted(fields.values(), key=id):  # in one order, so that two threads cannot block each other
                locks.enter_context(buffer._writing)
            _core.receive_record(self, arguments, tuple(fields), tuple(fields.values()))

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
        return compile, (self._source, *self._names)


class _Extreme(Function):
    """min and max, whose second argument is an operand here and an axis in NumPy."""

    __module__ = "ravel"
    __name__: str

    def __call__(self, /, *args: object, **named: object) -> Any:
        if len(args) == 2 and _could_be_axes(args[1], args[0]):
            name, second = self.__name__, args[1]
            raise TypeError(
                f"{name}(x, {second}) could mean an axis or an operand: "
                f"write {name}(x, axis={second}) or {name}imum(x, {second})"
            )
        return super().__call__(*args, **named)


def _could_be_axes(value: object, x: object) -> bool:
    axes: tuple[Any, ...] = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(axis, numbers.Integral) and not isinstance(axis, bool) for axis in axes):
        return False
    rank = len(_core.builtin("shape")(x))
    return all(-rank <= axis < rank for axis in axes)


def compile(
    source: str,
    /,
    constants: Mapping[str, object] | None = None,
    inputs: Iterable[str] | None = None,
    native: bool = False,
) -> Function:
    """Parses a program once, for many calls.

    One that ends in a function, such as "x => x * 2", takes that function's arguments. Any other takes named inputs.
    The program reads `constants` by name; other libraries' arrays among them are copied. An unknown name is refused
    now, if the program ends in a lambda or `inputs` has a script's input names.
    With `native`, its loops are built by the C compiler ($CC, or else cc) when it first meets each shape, and cached.
    """
    if isinstance(inputs, str):
        raise TypeError(f"inputs must be a list of names, such as [{inputs!r}]")
    kept = {name: value if callable(value) else _core.keep(value) for name, value in (constants or {}).items()}
    names = None if inputs is None else list(inputs)
    function: Function = _core.compile(source, kept, names)
    if native:
        function = _core.native(function)
    function._names = (kept, names, native)
    function._source = source
    return function


def make_builtins() -> dict[str, Function]:
    functions = {}
    for row in _table.rows():
        function: Function = _core.builtin(row.name)
        name = row.python_name
        if name in ("min", "max"):
            function.__class__ = _Extreme
        vars(function).update(_row=row, __name__=name, __qualname__=name, __doc__=row.docstring())
        functions[name] = function
    return functions
