"""libravel through ctypes, since only C can hold contexts with different instruction sets and threads at once."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import cached_property
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
from command import RAVEL

INTEGERS = "i8 u8 i16 u16 i32 u32 i64 u64".split()
FLOATS = "f16 bf16 f32 f64".split()
DTYPES = ["bool", *INTEGERS, *FLOATS]
NUMPY = dict(zip(DTYPES, map(np.dtype, [*"? i1 u1 i2 u2 i4 u4 i8 u8 f2".split(), ml_dtypes.bfloat16, "f4", "f8"])))
WIDE = np.longdouble  # holds every value of every dtype


class Dims(ctypes.Structure):
    _fields_ = [("rank", c_int), ("sizes", c_int64 * 32)]


class Options(ctypes.Structure):
    _fields_ = [("threads", c_int), ("memory_limit", c_size_t), ("pool_limit", c_size_t), ("rest", c_void_p * 5)]


lib = ctypes.CDLL(str(Path(RAVEL).with_name("libravel.so")))
for name, result, *parameters in [
    ("ctx_new", c_void_p, POINTER(Options)),
    ("begin", None, c_void_p),
    ("end", c_int, c_void_p),
    ("clear", None, c_void_p),
    ("message", c_char_p, c_void_p),
    ("wrap_with", c_void_p, c_void_p, c_void_p, c_int, Dims, c_void_p),
    ("compile", c_void_p, c_void_p, c_char_p),
    ("record", c_void_p, c_void_p, c_void_p, c_void_p, c_int64),
    ("call", c_void_p, c_void_p, c_void_p, c_void_p, c_int),
    ("call_into", c_int, c_void_p, c_void_p, c_void_p, c_int, c_void_p),
    ("dtype_of", c_int, c_void_p),
    ("dims_of", Dims, c_void_p),
    ("data", c_void_p, c_void_p),
    ("strides", POINTER(c_int64), c_void_p),
    ("buffer_create_fixed", c_void_p, c_void_p, Dims, c_int),
    ("buffer_array", c_void_p, c_void_p, c_void_p),
    ("buffer_free", None, c_void_p),
]:
    function = getattr(lib, "rv_" + name)
    function.restype, function.argtypes = result, parameters


def widen(array):
    return (array.astype("f4") if array.dtype == NUMPY["bf16"] else array).astype(WIDE)


class Value:
    """A numeric rv_array, which lives until its context's scope ends."""

    def __init__(self, pointer):
        dims = lib.rv_dims_of(pointer)
        self.pointer, self.shape = pointer, tuple(dims.sizes[: dims.rank])
        self.dtype = [*DTYPES, "any"][lib.rv_dtype_of(pointer)]
        assert self.dtype != "any", "the result is not numeric"

    @cached_property
    def array(self):
        if 0 in self.shape:
            return np.zeros(self.shape, NUMPY[self.dtype])
        strides = tuple(lib.rv_strides(self.pointer)[: len(self.shape)]) if self.shape else ()
        typestr = f"<u{NUMPY[self.dtype].itemsize}"
        memory = {"shape": self.shape, "strides": strides, "typestr": typestr, "data": (lib.rv_data(self.pointer), 1)}
        bits = np.array(type("Memory", (), {"__array_interface__": memory})())
        return bits != 0 if self.dtype == "bool" else bits.view(NUMPY[self.dtype])

    @cached_property
    def wide(self):
        return widen(self.array)


class Context:
    def __init__(self, isa, threads):
        self.name = f"{isa or 'the best instruction set'} on {threads} thread(s)"
        with mock.patch.dict(os.environ, RAVEL_ISA=isa):
            self.cx = lib.rv_ctx_new(Options(threads=threads, memory_limit=1 << 30))

    def wrap(self, array, dtype):
        strides = (c_int64 * 32)(*array.strides)
        options = (c_void_p * 3)(ctypes.addressof(strides))
        shape = Dims(array.ndim, array.shape)
        return Value(lib.rv_wrap_with(self.cx, array.ctypes.data, DTYPES.index(dtype), shape, options))

    def run(self, source, inputs, like=None):
        """The result, or an error's message. With `like`, the result is written into a buffer of that form."""
        names = (c_char_p * len(inputs))(*(name.encode() for name in inputs))
        values = (c_void_p * len(inputs))(*(value.pointer for value in inputs.values()))
        arguments = (c_void_p * 1)(lib.rv_record(self.cx, names, values, len(inputs)))
        function = lib.rv_compile(self.cx, source.encode())
        if like:
            buffer = lib.rv_buffer_create_fixed(self.cx, Dims(len(like.shape), like.shape), DTYPES.index(like.dtype))
            lib.rv_call_into(self.cx, function, arguments, 1, buffer)
            result = lib.rv_buffer_array(self.cx, buffer)
            lib.rv_buffer_free(buffer)
        else:
            result = lib.rv_call(self.cx, function, arguments, 1)
        lib.rv_clear(self.cx)
        return Value(result) if result else lib.rv_message(self.cx).decode(errors="replace").partition("\n")[0]
