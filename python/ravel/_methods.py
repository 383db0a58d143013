"""The built-ins that NumPy's users call as methods."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from . import _core

if TYPE_CHECKING:
    from ._array import Array

_builtin: Callable[[str], Callable[..., "Array"]] = functools.cache(_core.builtin)


class _Summary(Protocol):
    def __call__(self, axis: int | Sequence[int] | None = None, **options: object) -> "Array": ...


def _summary(name: str) -> _Summary:
    def method(self: object, axis: object = None, **options: object) -> "Array":
        function = _builtin(name)
        return function(self) if axis is None and not options else function(self, axis=axis, **options)

    method.__name__ = name
    method.__qualname__ = f"Array.{name}"
    method.__doc__ = f"As ravel.{name}, with the axis first."
    return method  # type: ignore[return-value]  # it is bound by the time that it is called


def _sizes(given: tuple[Any, ...]) -> tuple[Any, ...]:
    """Of f(2, 3) or f((2, 3))."""
    is_one_list = len(given) == 1 and (isinstance(given[0], Sequence) or getattr(given[0], "ndim", 0) > 0)
    return tuple(given[0]) if is_one_list else given


class Methods:
    __slots__ = ()

    sum = _summary("sum")
    prod = _summary("prod")
    mean = _summary("mean")
    var = _summary("var")
    std = _summary("std")
    min = _summary("min")
    max = _summary("max")
    argmin = _summary("argmin")
    argmax = _summary("argmax")
    any = _summary("any")
    all = _summary("all")

    def cumsum(self, axis: int | None = None) -> "Array":
        """Running totals along an axis, or else through all the elements in row-major order."""
        return _builtin("cumsum")(self, axis=axis)

    def cumprod(self, axis: int | None = None) -> "Array":
        """Running products, likewise."""
        return _builtin("cumprod")(self, axis=axis)

    def flatten(self) -> "Array":
        """The elements in row-major order."""
        return _builtin("view")(self, (-1,))

    def transpose(self, *axes: int | Sequence[int]) -> "Array":
        """A view with the axes in that order, or else reversed."""
        return _builtin("transpose")(self, *_sizes(axes)) if axes else _builtin("T")(self)

    def astype(self, dtype: object) -> "Array":
        """As ravel.cast, so a number that the dtype cannot hold is clamped."""
        return _builtin("cast")(self, dtype)
