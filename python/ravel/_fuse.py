"""The decorator that has a Python function's calls planned together."""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast, overload

from . import _core

_OWN_TYPES = (_core.Array, _core.Buffer)
_Result = TypeVar("_Result", covariant=True)


class Fused(Protocol[_Result]):
    def __call__(self, /, *args: Any, **named: Any) -> _Result: ...
    def explain(self, /, *args: Any, **named: Any) -> str: ...


def _argument(value: object) -> object:
    is_array = hasattr(type(value), "__dlpack__") and not isinstance(value, _OWN_TYPES)
    return _core.asarray(value) if is_array else value


class _Decorator(Protocol):
    def __call__(self, function: Callable[..., _Result], /) -> Fused[_Result]: ...


@overload
def fuse(function: Callable[..., _Result], /, *, native: bool = False) -> Fused[_Result]: ...
@overload
def fuse(*, native: bool = False) -> _Decorator: ...
def fuse(function: Callable[..., _Result] | None = None, /, *, native: bool = False) -> Fused[_Result] | _Decorator:
    """Has the Ravel calls and operators in a function run together, as the steps of one program do.

    NumPy arrays and tensors among the arguments arrive as ravel.Array, and their memory must not be written until the
    function returns. The result has a method `explain`, like a compiled function's.
    `@fuse(native=True)` has the C compiler build its loops, as `compile` does.
    """
    if function is None:
        return cast(_Decorator, functools.partial(fuse, native=native))

    def run(args: tuple[object, ...], named: dict[str, object], explains: bool) -> Any:
        if named:
            named = {name: _argument(value) for name, value in named.items()}
        return _core.fuse(function, tuple(map(_argument, args)), named, explains, native)

    @functools.wraps(function)
    def fused(*args: object, **named: object) -> Any:
        return run(args, named, False)

    vars(fused)["explain"] = lambda *args, **named: run(args, named, True)
    return cast(Fused[_Result], fused)
