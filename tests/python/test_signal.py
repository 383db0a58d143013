"""Transforms and filters against SciPy, on each instruction set."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
import ravel
import scipy.fft
import scipy.signal

FLOATS = [np.float32, np.float64]
# Every radix, lengths on each side of where a row is split, and primes that need Bluestein's convolution.
LENGTHS = [*range(1, 36), 49, 64, 97, 101, 194, 202, 256, 400, 512, 1009, 1024, 1155, 2048, 9409, 10007, 44100, 1 << 16]


def noise(shape, dtype=np.float64, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def assert_close(actual, expected, dtype, ulps=10):
    actual = np.asarray(actual)
    assert (actual.real.dtype, actual.dtype.kind, actual.shape) == (dtype, expected.dtype.kind, expected.shape)
    assert np.linalg.norm(actual - expected) <= ulps * np.finfo(dtype).eps * np.linalg.norm(expected)


@pytest.mark.parametrize("dtype", FLOATS)
def test_transforms_at_every_kind_of_length(dtype):
    for n in LENGTHS:
        for rows in [1, 19] if n < 3000 else [2]:
            x = noise((rows, n), dtype)
            z = x + 1j * noise((rows, n), dtype, 1)
            for name, signal in [("fft", z), ("ifft", z), ("rfft", x), ("irfft", z[:, : n // 2 + 1])]:
                expected = getattr(scipy.fft, name)(signal.astype(np.result_type(signal, float)), n)
                assert_close(getattr(ravel, name)(signal, n), expected, dtype, ulps=5)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_transforms_cut_pad_and_take_any_axis(name):
    x = noise((6, 40, 14))[::-1, :, ::2]
    for axis, n in itertools.product([0, 1, -1], [None, 1, 4, 5, 90]):
        assert_close(getattr(ravel, name)(x, n, axis), getattr(scipy.fft, name)(x, n, axis), np.float64)
    framed = np.lib.stride_tricks.sliding_window_view(x.ravel(), 20)[::3]
    assert_close(getattr(ravel, name)(framed), getattr(scipy.fft, name)(framed), np.float64)
    assert_close(
        ravel.eval(f"{name}(x + 1)", x=np.arange(300)), getattr(scipy.fft, name)(np.arange(1, 301)), np.float64
    )
    assert getattr(ravel, name)(np.zeros((0, 4)), 6).shape == (0, 4 if name == "rfft" else 6)


def test_a_nan_stays_in_its_row():
    x = noise((20, 32))
    x[3, 5] = np.nan
    assert np.isnan(np.asarray(ravel.rfft(x))).any(axis=1).nonzero()[0].tolist() == [3]


@pytest.mark.parametrize("dtype", FLOATS)
def test_dct(dtype):
    for n, axis in itertools.product([1, 2, 8, 16, 17, 50, 101, 1000], [0, -1]):
        x = noise((n, 5) if axis == 0 else (400, n), dtype)
        assert_close(ravel.dct(x, axis), scipy.fft.dct(x.astype(float), axis=axis, norm="ortho"), dtype)


def test_hann():
    for n, periodic in itertools.product([1, 2, 5, 400], [True, False]):
        assert_close(ravel.hann(n, periodic), scipy.signal.windows.hann(n, sym=not periodic), np.float32)
    assert ravel.hann(0).shape == (0,)


def test_mel_filters():
    hertz = np.fft.rfftfreq(512, 1 / 16000)
    edges = 700 * (np.geomspace(1 + 20 / 700, 1 + 7600 / 700, 42) - 1)
    triangles = np.stack([np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(40)], axis=1)
    assert_close(ravel.mel_filters(16000, 512, 40, 20, 7600, "htk"), triangles, np.float32)
    # From librosa.filters.mel(sr=16000, n_fft=400, n_mels=80).
    slaney = np.asarray(ravel.mel_filters(16000, 400, 80))
    np.testing.assert_allclose(
        slaney[[1, 26, 100, 199], [0, 27, 62, 79]], [0.024862595, 0.021736724, 0.0061727185, 0.000448759], rtol=1e-6
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("order", [2, 4, 6, 8, 18])
def test_sos_filter(dtype, order):
    sos = scipy.signal.butter(order, 0.3, output="sos").astype(dtype)
    x = noise((3, 200, 2), dtype)
    start = noise((len(sos), 3, 2, 2), dtype, 1)
    values, state = scipy.signal.sosfilt(sos.astype(float), x, 1, start)
    whole = ravel.sos_filter(x, sos, start, 1)
    assert_close(whole["values"], values, dtype, ulps=50)
    assert_close(whole["state"], state, dtype, ulps=50)
    chunks = []
    for chunk in np.split(x, [1, 1, 77], axis=1):
        part = ravel.sos_filter(chunk, sos, start, 1)
        chunks.append(part["values"])
        start = part["state"]
    np.testing.assert_array_equal(np.concatenate(chunks, axis=1), whole["values"])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("ratio", [(1, 1), (1, 3), (2, 1), (6, 4), (160, 441), (441, 160), (1, 50), (997, 1000)])
def test_resample(dtype, ratio):
    for shape, axis in [((1,), 0), ((7,), 0), ((9000,), 0), ((700, 3), 0), ((19, 300), 1)]:
        x = noise(shape, dtype)
        expected = scipy.signal.resample_poly(x.astype(float), *ratio, axis)
        assert_close(ravel.resample(x, *ratio, axis), expected, dtype, ulps=40)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_long_filter_keeps_a_bad_value_to_the_outputs_that_it_touches(dtype):
    x, k = noise((20000, 2), dtype), noise(300, dtype, 1)
    x[[4000, 9000, 15000], [0, 1, 1]] = np.nan, np.inf, 1e30
    expected = np.stack([np.convolve(column.astype(float), k, "valid") for column in x.T], axis=1)
    tolerance = 1000 * np.finfo(dtype).eps
    actual = np.asarray(ravel.convolve(x, k))
    assert actual.dtype == dtype
    np.testing.assert_allclose(actual, expected, tolerance, tolerance)


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("fft([])", "length must be 1 or more"),
        ("fft([1], 0)", "n must be 1 or more"),
        ("irfft([1])", "length must be 1 or more"),
        ("fft(1)", "axis"),
        ("rfft(complex([1], 2))", "takes real numbers"),
        ("dct([])", "length must be 1 or more"),
        ("hann(2.5)", "whole number"),
        ("melFilters(16000, 400, 80, 9000)", "low < high"),
        ("melFilters(16000, 400, 80, scale='mel')", "slaney"),
        ("sosFilter([1], [[1, 0, 0, 2, 0, 0]])", "a0 must be 1"),
        ("sosFilter([1], [[1, 0, 0]])", "for each section"),
        ("sosFilter([1], [[1, 0, 0, 1, 0, 0]], [0, 0])", r"shape \[1, 2\]"),
        ("resample([1], 0, 2)", "1 or more"),
    ],
)
def test_bad_arguments(program, words):
    with pytest.raises((ValueError, TypeError), match=words):
        ravel.eval(program)


def test_every_instruction_set_gives_the_same_bits():
    script = """
import hashlib, ravel
bits = hashlib.sha256()
for dtype in ["f32", "f64"]:
    for shape in [[19, 6], [19, 400], [3, 7 * 11 * 30], [1, 2 * 1009], [1, 4096]]:
        x = ravel.cast(ravel.random(shape, 0), dtype)
        for result in [ravel.irfft(ravel.rfft(x)), ravel.ifft(x), ravel.resample(x, 3, 7)]:
            bits.update(result.tobytes())
print(bits.hexdigest())
"""
    digests = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"RAVEL_ISA": isa})
        for isa in ["baseline", "avx2", "avx512"]
    }
    assert len(digests) == 1
