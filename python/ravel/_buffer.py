"""Buffer: rv_buffer for Python."""

import threading
from collections.abc import Sequence
from typing import Any, Self

from . import _core
from ._dlpack import DLPackExporter

_Shape = Sequence[int] | _core.Array


class Buffer(_core.Buffer, DLPackExporter):
    """Typed, mutable memory that an inference runtime reads or writes: numpy.asarray(buffer) is a writable view.

    With a shape it is fixed and zero-filled. Without one it is dynamic: empty, until a load gives it a shape.
    Loads and reads convert as ravel.cast does, and a failed load leaves the buffer as it was.
    """

    __module__ = "ravel"

    def __init__(self, dtype: object, shape: _Shape | None = None) -> None:
        self._dynamic = shape is None
        self._writing = threading.RLock()

    @classmethod
    def create_dynamic(cls, dtype: object) -> Self:
        """Empty, of shape (0,). A load may change its shape."""
        return cls(dtype)

    @classmethod
    def create_fixed(cls, shape: _Shape, dtype: object) -> Self:
        """Zero-filled. A load of any other shape is an error."""
        return cls(dtype, shape)

    @classmethod
    def create_from(cls, source: "Buffer", dtype: object) -> Self:
        """A converted copy, dynamic if the source is."""
        return cls._holding(source.array(), dtype, source.is_dynamic)

    @classmethod
    def _holding(cls, array: _core.Array, dtype: object, dynamic: bool) -> Self:
        buffer = cls(dtype, None if dynamic else array.shape)
        buffer.load(array)
        return buffer

    @property
    def data(self) -> memoryview:
        """The memory itself."""
        return memoryview(self)

    @property
    def dtype(self) -> str:
        return self.array().dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array().shape

    @property
    def flat_size(self) -> int:
        """The number of elements."""
        return self.array().size

    @property
    def type_size(self) -> int:
        """The bytes in one element."""
        return 1 if self.dtype == "bool" else int(self.dtype.lstrip("bciuf")) // 8

    @property
    def is_dynamic(self) -> bool:
        return self._dynamic

    def _read(self, index: int | slice, dtype: object) -> Any:
        if not isinstance(index, slice) and index < 0:
            raise IndexError(f"index {index} is out of range for a buffer of {self.flat_size} elements")
        flat = _core.builtin("view")(self.array(), [self.flat_size])
        return _core.builtin("cast")(flat[index], dtype).tolist()

    def get_floats(self) -> list[float]:
        """All elements, as f32."""
        return list(self._read(slice(None), "f32"))

    def get_ints(self) -> list[int]:
        """All elements, as i32."""
        return list(self._read(slice(None), "i32"))

    def get_float(self, index: int) -> float:
        """One element by its flat index, as f32."""
        return float(self._read(index, "f32"))

    def get_int(self, index: int) -> int:
        """One element by its flat index, as i32."""
        return int(self._read(index, "i32"))

    def load(self, array: object) -> None:
        """Copies in any array, which may be a view of this buffer."""
        with self._writing:
            self._load(array)

    def load_floats(self, values: object, shape: _Shape | None = None) -> None:
        """Copies in numbers that fill `shape`, or else the current shape."""
        self.load(_core.builtin("view")(values, self.shape if shape is None else shape))

    load_ints = load_floats

    def load_bytes(self, memory: object, shape: _Shape | None = None) -> None:
        """Refers to an object's memory, with no copy. If that is writable, later loads of its size write through."""
        with self._writing:
            self._refer(memory, self.shape if shape is None else shape, False)

    def load_const_bytes(self, memory: object, shape: _Shape | None = None) -> None:
        """Refers to memory that is never written: the next load moves the buffer to its own."""
        with self._writing:
            self._refer(memory, self.shape if shape is None else shape, True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.array().__array__(dtype, copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._holding, (self.array(), self.dtype, self.is_dynamic)

    def __repr__(self) -> str:
        return f"<ravel.Buffer: {'dynamic' if self.is_dynamic else 'fixed'} {self.dtype} {self.shape}>"
