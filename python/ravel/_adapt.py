"""The slow way in, for objects that have neither a numeric buffer nor DLPack. It never imports NumPy."""

import functools
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core


@functools.lru_cache
def check_exporter(kind: type) -> None:
    """Refuses NumPy's types whose buffer is not their value."""
    names = {base.__name__ for base in kind.__mro__ if base.__module__.startswith("numpy")}
    if "MaskedArray" in names:
        raise TypeError("Ravel would ignore a masked array's mask; use its filled()")
    if names & {"datetime64", "timedelta64"}:
        raise TypeError(f"Ravel has no dtype for {kind.__name__}")


def adapt(value: Any) -> object:
    """Returns something that the extension module can convert, or raises TypeError."""
    if isinstance(value, type):  # only a dtype is asked for in this way: anywhere else a class is a function
        return _dtype_of_class(value)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        return _adapt_numpy(value)
    if numpy and isinstance(value, numpy.dtype):
        return _dtype_name(value.name)
    if type(value).__module__ == "torch" and type(value).__name__ == "dtype":
        return _dtype_name(str(value).removeprefix("torch."))
    if isinstance(value, _core.Buffer):
        return value.array()
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if numpy and (hasattr(value, "__array__") or hasattr(value, "__array_interface__")):
        return numpy.asanyarray(value)
    if isinstance(value, Sequence) and not isinstance(value, memoryview):
        return list(value)
    raise TypeError(f"Ravel has no value for an object of type {type(value).__name__}")


def _dtype_name(name: str) -> str:
    return name.replace("uint", "u").replace("int", "i").replace("float", "f").replace("complex", "c")


@functools.cache
def _dtype_of_class(kind: type) -> str:
    numpy = sys.modules.get("numpy")
    if kind in (bool, int, float, complex):
        return {"bool": "bool", "int": "i64", "float": "f64", "complex": "c128"}[kind.__name__]
    if numpy and issubclass(kind, numpy.generic):
        return _dtype_name(numpy.dtype(kind).name)
    raise TypeError(f"Ravel has no dtype for {kind.__name__}")


def _adapt_numpy(array: Any) -> object:
    dtype = array.dtype
    if dtype.name == "bfloat16":
        return _core.builtin("bitcast")(array.view("uint16"), "bf16")
    if dtype.kind in "UOT":
        return array.tolist()
    if not dtype.isnative:
        return array.astype(dtype.newbyteorder("="))
    raise TypeError(f"Ravel has no dtype for {dtype}")
