"""What a NumPy user reaches for: methods, NumPy's dtypes, `@`, and a notebook's display."""

import io
import re

import numpy as np
import pytest
import ravel
from PIL import Image

X = np.random.default_rng(0).integers(0, 5, (3, 4, 5))
A = ravel.asarray(X)


def assert_same(got, expected):
    assert isinstance(got, ravel.Array)
    np.testing.assert_allclose(np.asarray(got), expected, strict=True)


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "std", "min", "max", "argmin", "argmax", "any", "all"])
def test_summaries_are_methods(name):
    for args, named in ((), {}), ((1,), {}), ((), {"axis": -1, "keepdims": True}):
        assert_same(getattr(A, name)(*args, **named), getattr(X, name)(*args, **named))
    theirs = getattr(np, name)(A, axis=0)
    assert isinstance(theirs, np.ndarray)
    np.testing.assert_array_equal(theirs, getattr(np, name)(X, axis=0))


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x.sum((0, 2)),
        lambda x: x.cumsum(),
        lambda x: x.cumsum(1),
        lambda x: x.var(1, ddof=1),
        lambda x: x[:2, :2, :2].cumprod(0),
        lambda x: x.reshape(6, -1),
        lambda x: x.reshape((2, 30)),
        lambda x: x.reshape(np.array([2, 30])),
        lambda x: x.T.reshape(-1),
        lambda x: x[0, 0, :1].reshape(()),
        lambda x: x.T.flatten(),
        lambda x: x.transpose(),
        lambda x: x.transpose(2, 0, 1),
        lambda x: x.transpose((1, 2, 0)),
        lambda x: x.astype(np.float32),
        lambda x: x.astype(float),
        lambda x: x.astype(bool),
        lambda x: x.astype(np.dtype("uint8")),
        lambda x: x @ X[0].T,
        lambda x: X[0].T @ x,
    ],
)
def test_as_in_numpy(use):
    assert_same(use(A), use(X))


def test_numpys_functions_keep_their_rules():
    assert np.sum(ravel.cast([200, 100], "u8"), dtype=np.uint8) == 44
    np.testing.assert_array_equal(np.reshape(A, (5, 12), order="F"), np.reshape(X, (5, 12), order="F"))
    assert np.concatenate([A, X]).shape == (6, 4, 5)
    assert np.transpose(A).shape == (5, 4, 3)


def test_a_class_names_a_dtype():
    assert ravel.zeros([2], dtype=np.float32).dtype == ravel.cast(A, np.float32).dtype == "f32"
    assert ravel.full([2], 1, np.uint16).dtype == "u16"
    assert ravel.Buffer(np.int8).dtype == "i8"
    assert ravel.map(float, ["1.5"]).tolist() == [1.5]
    with pytest.raises(TypeError, match="no dtype for str"):
        A.astype(str)


def test_into_a_dict_of_buffers():
    out = {"low": ravel.Buffer("i64", [4, 5]), "all": ravel.Buffer("i64")}
    ravel.compile("x => ({all: x + 1, low: min(x, axis=0)})").into(out, X)
    assert_same(out["low"].array(), X.min(0))
    assert_same(out["all"].array(), X + 1)
    with pytest.raises(TypeError, match="Buffer"):
        ravel.compile("x => ({x})").into({"x": X}, X)


@pytest.mark.parametrize("shape", [(20, 31), (20, 31, 1), (20, 31, 3), (31, 20, 4)])
def test_bytes_are_displayed_as_a_picture(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)[::-1]
    array = ravel.asarray(pixels)
    np.testing.assert_array_equal(Image.open(io.BytesIO(array._repr_png_())), pixels.squeeze())
    assert array._repr_html_() is None


def test_a_matrix_is_displayed_as_a_table():
    assert re.findall("<td>(.*?)</td>", A[0]._repr_html_()) == [str(number) for number in X[0].flat]
    assert len(ravel.zeros([3000, 3000])._repr_html_()) < 10_000
    assert Image.open(io.BytesIO(ravel.zeros([3000, 30], "u8")._repr_png_())).size == (10, 1000)
    assert "&lt;b&gt;" in ravel.asarray([["<b>", "a"]])._repr_html_()
    assert A._repr_html_() is A._repr_png_() is None


def test_a_small_slice_lets_go_of_its_parent():
    large = ravel.random([1000, 1000])
    assert np.shares_memory(large[:100], large)
    assert not np.shares_memory(large[:100].keep(), large)
    assert not np.shares_memory(large[0, :9], large)
