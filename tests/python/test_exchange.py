"""Memory shared with other libraries: the buffer protocol, DLPack and ravel.Buffer."""

import array
import ctypes
import hashlib
import pickle
import weakref

import numpy as np
import pytest
import ravel
from hypothesis import given
from strategies import DTYPES, NUMPY, arrays, assert_same

NUMPY_DLPACK_DTYPES = [dtype for dtype in DTYPES if dtype != "bf16"]


class OnlyDLPack:
    def __init__(self, inner):
        self.__dlpack__ = inner.__dlpack__


class OnlyLegacyDLPack:
    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()


def same_memory(a, b):
    return a.size == 0 or a.ctypes.data == b.ctypes.data


@given(arrays())
def test_numpy_arrays_go_both_ways_with_no_copy(x):
    result = ravel.eval("x", x=x)
    assert_same(result, x)
    assert same_memory(np.asarray(result), x)
    assert not np.asarray(result).flags.writeable
    assert np.array(result).flags.writeable
    assert_same(result.contiguous(), x)
    assert np.asarray(result.contiguous()).flags.c_contiguous


@given(arrays(NUMPY_DLPACK_DTYPES))
def test_dlpack_goes_both_ways_with_no_copy(x):
    imported = ravel.asarray(OnlyDLPack(x))
    assert_same(imported, x)
    back = np.from_dlpack(imported)
    np.testing.assert_array_equal(back, x, strict=True)
    if x.flags.aligned and x.size:
        assert same_memory(back, x) and not back.flags.writeable


def test_legacy_dlpack_copies_only_read_only_memory():
    x = np.arange(4)
    assert same_memory(np.asarray(ravel.asarray(OnlyLegacyDLPack(x))), x)
    assert same_memory(np.from_dlpack(OnlyLegacyDLPack(ravel.asarray(x))), x)
    x.flags.writeable = False
    for source in (x, OnlyDLPack(x)):
        exported = np.from_dlpack(OnlyLegacyDLPack(ravel.asarray(source)))
        assert exported.tolist() == [0, 1, 2, 3] and not same_memory(exported, x)


def test_legacy_dlpack_copies_arrows_memory():
    x = np.arange(4.0)
    assert not same_memory(np.from_dlpack(OnlyLegacyDLPack(ravel.asarray(ravel.to_arrow(x))[1:])), x[1:])


@pytest.mark.parametrize("items", [["a"], [[1], [2, 3]], [2**53 + 1, 0.5]])
def test_a_list_has_no_memory_to_share(items):
    with pytest.raises(BufferError, match="tolist"):
        np.from_dlpack(ravel.asarray(items))
    with pytest.raises(ValueError, match="copy"):
        np.asarray(ravel.asarray(items), copy=False)


@pytest.mark.parametrize(("dtype", "size"), [("bool", 1), ("bf16", 2), ("u32", 4), ("c64", 8), ("c128", 16)])
def test_the_size_of_a_buffers_element(dtype, size):
    assert ravel.Buffer(dtype).type_size == size


def test_dlpack_options():
    x = np.arange(4)
    copy = np.from_dlpack(ravel.asarray(x), copy=True)
    assert copy.flags.writeable and not same_memory(copy, x)
    with pytest.raises(BufferError, match="copy"):
        np.from_dlpack(ravel.asarray(np.frombuffer(bytes(9), np.int32, offset=1)), copy=False)
    with pytest.raises(BufferError, match="CPU"):
        ravel.asarray(x).__dlpack__(dl_device=(2, 0))
    capsule = x.__dlpack__()
    assert_same(ravel.asarray(capsule), x)
    with pytest.raises(TypeError, match="used"):
        ravel.asarray(capsule)


def test_the_standard_librarys_buffers():
    assert_same(ravel.asarray(b"ab"), np.array([97, 98], np.uint8))
    assert_same(ravel.asarray(array.array("q", [-1])), np.array([-1]))
    assert_same(ravel.asarray((ctypes.c_uint16 * 2 * 1)((3, 4))), np.array([[3, 4]], np.uint16))
    matrix = ravel.cast([[1, 2], [3, 4]], "u8")
    assert hashlib.sha256(matrix).digest() == hashlib.sha256(b"\1\2\3\4").digest()
    assert memoryview(matrix.T).tolist() == [[1, 3], [2, 4]]
    with pytest.raises(BufferError, match="contiguous"):
        hashlib.sha256(matrix.T)


@pytest.mark.parametrize("offer", [lambda x: x, OnlyDLPack, OnlyLegacyDLPack])
@pytest.mark.parametrize("hold", [lambda x: x, np.asarray, np.from_dlpack, lambda x: x.__dlpack__()])
def test_an_input_lives_exactly_as_long_as_its_views(offer, hold):
    x = np.arange(6.0)
    alive = weakref.ref(x)
    view = hold(ravel.eval("x[::2]", x=offer(x)))
    del x
    assert alive() is not None
    del view
    assert alive() is None


@pytest.mark.parametrize("offer", [lambda x: x, ravel.asarray, lambda x: ravel.add(x, 0)])
def test_inputs_never_change(offer):
    x = offer(np.arange(10_000))
    assert ravel.eval("x[0] = 7; x = x + 1; x[0]", x=x).tolist() == 8
    assert ravel.compile("x => { x[1] = 7; return x * 2 }")(x)[1].tolist() == 14
    assert x.tolist() == list(range(10_000))


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
@pytest.mark.parametrize(
    "source", ["() => [1, 2, 3]", "w = arange(1, 4); () => w", "w = {a: [arange(5), 0]}; () => w.a[0][1:4]"]
)
def test_no_export_reaches_a_functions_constants(source, export):
    function = ravel.compile(source)
    ctypes.memset(export(function()).ctypes.data, 0, 24)  # as a consumer that ignores the read-only flag does
    assert function().tolist() == [1, 2, 3]


def test_a_constant_whose_function_has_gone_is_not_copied():
    result = ravel.compile("() => [1, 2, 3]")()
    assert np.shares_memory(np.from_dlpack(result), np.asarray(result))


def test_a_view_shows_later_writes_unless_it_is_kept():
    x = np.zeros(2)
    view, kept = ravel.T(x), ravel.T(x).keep()
    x[0] = 1
    assert (view.tolist(), kept.tolist()) == ([1, 0], [0, 0])


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_fixed_buffer_of_each_dtype(dtype):
    buffer = ravel.Buffer.create_fixed([2, 3], dtype)
    assert (buffer.dtype, buffer.shape, buffer.flat_size, buffer.is_dynamic) == (dtype, (2, 3), 6, False)
    assert buffer.type_size == NUMPY[dtype].itemsize
    buffer.load_ints([0, 1, 0, 1, 1, 0])
    want = np.array([[0, 1, 0], [1, 1, 0]]).astype(NUMPY[dtype])
    assert_same(ravel.asarray(buffer), want)
    assert_same(pickle.loads(pickle.dumps(buffer)).array(), want)
    assert np.asarray(buffer).ctypes.data % 64 == 0


def test_buffers_convert_as_cast_does():
    source = ravel.Buffer.create_dynamic("f32")
    source.load_floats([400.32, -23.04], [2])
    assert source.get_ints() == [400, -23]
    assert source.get_float(0) == float(np.float32(400.32))
    copy = ravel.Buffer.create_from(source, "u8")
    assert (copy.get_floats(), copy.get_int(0), copy.is_dynamic) == ([255.0, 0.0], 255, True)
    with pytest.raises(IndexError):
        copy.get_int(2)
    with pytest.raises(IndexError, match="-1"):
        copy.get_float(-1)


def test_a_failed_load_leaves_the_buffer_as_it_was():
    buffer = ravel.Buffer("i32", (2, 2))
    for load in (buffer.load, buffer.load_ints, buffer.load_bytes, lambda values: buffer.load_ints([1] * 4, [4])):
        with pytest.raises(ValueError):
            load(b"abc")
    assert buffer.array().tolist() == [[0, 0], [0, 0]]
    with pytest.raises(TypeError, match="f33"):
        ravel.Buffer("f33")


def test_a_buffers_memory_is_writable_and_outlives_it():
    buffer = ravel.Buffer("u8")
    buffer.load([1, 2])
    memory, view = np.asarray(buffer), buffer.array()
    memory[0] = 9
    np.from_dlpack(buffer)[1] = 8
    assert buffer.get_ints() == [9, 8]
    buffer.load([0, 0, 0])
    del buffer
    assert memory.tolist() == view.tolist() == [9, 8]


def test_a_buffer_refers_to_memory_and_keeps_it_alive():
    memory = np.zeros(2, np.int16)
    buffer = ravel.Buffer("i16", [2])
    buffer.load_bytes(memory)
    buffer.load([1, 2])
    buffer.load_const_bytes(memory)
    assert buffer.data.readonly
    alive, view = weakref.ref(memory), buffer.array()
    del memory
    buffer.load([3, 4])
    assert view.tolist() == alive().tolist() == [1, 2]
    del view
    assert alive() is None

    constant = bytes(4)
    buffer.load_bytes(constant)
    buffer.load([5, 6])
    assert not any(constant)


def test_a_function_writes_into_a_buffer():
    out = ravel.Buffer("f32", [3])
    x = np.arange(3, dtype=np.float32)
    ravel.compile("x => x * 2").into(out, x)
    assert out.get_floats() == [0, 2, 4]
    ravel.compile("x + y").into(out, x=x, y=out)
    assert out.get_floats() == [0, 3, 6]
    with pytest.raises(TypeError, match="f64"):
        ravel.sqrt.into(out, [1, 2, 3])
