"""Array: how a result looks, and how it passes to Python's protocols and to other libraries."""

import importlib
import math
from collections.abc import Iterator
from typing import Any

from . import _core, _notebook, _operators, _show
from ._arrow import ArrowExporter
from ._dlpack import DLPackExporter
from ._methods import Methods


def _partition(values: object, lengths: object) -> Any:
    return _core.builtin("partition")(values, lengths)


class Array(_core.Array, ArrowExporter, DLPackExporter, Methods):
    """An immutable array: numbers of one dtype, or text and ragged data. ravel.asarray makes one."""

    __slots__ = ()
    __module__ = "ravel"
    __pandas_priority__ = 5000  # above a DataFrame's, so that pandas leaves an operator to this side

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The product of the shape."""
        return math.prod(self.shape)

    @property
    def T(self) -> "Array":
        """A view with all axes reversed."""
        transposed: Array = _core.builtin("T")(self)
        return transposed

    @property
    def real(self) -> "Array":
        """The real parts."""
        parts: Array = _core.builtin("real")(self)
        return parts

    @property
    def imag(self) -> "Array":
        """The imaginary parts."""
        parts: Array = _core.builtin("imag")(self)
        return parts

    def item(self) -> Any:
        """The only element, as a Python object."""
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not one element; use ravel.any, ravel.all or an index")
        element = self.tolist()
        for _ in self.shape:
            element = element[0]
        return element

    def _is_reversed(self) -> bool:
        return any(stride < 0 for stride in self._strides)

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"an array of shape {self.shape} is not a single number")
        return self.tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __bytes__(self) -> bytes:
        return self.tobytes()

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype[0] not in "iu":
            raise TypeError(f"{self.dtype} cannot be used as an integer")
        return int(self)

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._number(), digits)

    def __pos__(self) -> "Array":
        return self

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Any]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self, value: object) -> bool:
        return bool(_core.eval("any(member(value, x))", value=value, x=self))

    def __repr__(self) -> str:
        opening = "ravel.Array("
        shape = f", shape={self.shape}" if self.size == 0 or _show.is_elided(self) else ""
        return f"{opening}{_show.grid(self, len(opening))}{shape}, dtype={self.dtype!r})"

    def __str__(self) -> str:
        return _show.grid(self, 0)

    def _repr_png_(self) -> bytes | None:
        return _notebook.png(self)

    def _repr_html_(self) -> str | None:
        return _notebook.table(self)

    def __format__(self, spec: str) -> str:
        return format(self._number(), spec) if spec else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._marked:
            return _partition, (_core.builtin("vectorize")(self, 2), _core.builtin("lengths")(self))
        if self.dtype == "any":
            return _core.asarray, (list(self),)
        if self._untyped and 0 not in self.shape[:-1]:
            return _core.asarray, (self.tolist(),)
        return _core.restore, (self.tobytes(), self.dtype, self.shape, self._weak)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        return _operators.run_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        return _operators.run_function(function, types, args, options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """NumPy asks this only of what the buffer protocol cannot carry: bf16, text and ragged data."""
        numpy = importlib.import_module("numpy")
        if self.dtype == "any":
            if copy is False:
                raise ValueError("NumPy can take text and ragged data only as a copy")
            array = numpy.array(self.tolist(), dtype=object)
        elif self.dtype == "bf16":
            bits = numpy.asarray(_core.builtin("bitcast")(self, "u16"))
            array = bits.view(importlib.import_module("ml_dtypes").bfloat16)
        else:
            array = numpy.asarray(memoryview(self))
        return numpy.array(array, dtype=dtype) if copy else numpy.asarray(array, dtype=dtype)
