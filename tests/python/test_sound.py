"""Sound files against libsndfile."""

import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from command import assert_fails, run, value

KINDS = [("wav", "PCM_U8"), ("wav", "PCM_16"), ("wav", "PCM_24"), ("wav", "FLOAT"), ("wav", "ULAW")]
KINDS += [("wav", "IMA_ADPCM"), ("flac", "PCM_16"), ("ogg", "VORBIS"), ("ogg", "OPUS"), ("mp3", "MPEG_LAYER_III")]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(extension, subtype, shape=(24000,)):
    path = Path(f"a.{extension}")
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, shape), 16000, subtype)
    return path


def load(path, **options):
    value("x", f"x={path}", "-o", "out.npz", **options)
    with np.load("out.npz") as sound:
        return sound["samples"], sound["rate"]


@pytest.mark.parametrize(("extension", "subtype"), KINDS)
@pytest.mark.parametrize("shape", [(24000,), (5000, 2)])
def test_sounds_load_as_libsndfile_reads_them(extension, subtype, shape):
    path = write(extension, subtype, shape)
    samples, rate = load(path)
    expected, _ = soundfile.read(path, dtype="float32")
    assert (samples.dtype, samples.shape, rate) == (np.float32, expected.shape, 16000)
    # Two builds of a lossy codec may round differently.
    np.testing.assert_allclose(samples, expected, rtol=0, atol=1e-4 if extension in ("ogg", "mp3") else 0)


@pytest.mark.parametrize(("extension", "subtype"), KINDS)
def test_a_truncated_sound_is_an_error(extension, subtype):
    path = write(extension, subtype)
    whole = path.read_bytes()
    for length in [len(whole) // 2, len(whole) - 300]:
        path.write_bytes(whole[:length])
        assert_fails(["x", f"x={path}"], "truncated")
    path.write_bytes(whole[:20])
    assert run("x", f"x={path}").returncode == 2


@pytest.mark.parametrize("placeholder", [0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_from_a_pipe_has_no_length(placeholder):
    path = write("wav", "PCM_16")
    data = path.read_bytes()
    samples, _ = load("-", stdin=data[:40] + struct.pack("<I", placeholder) + data[44:])
    np.testing.assert_array_equal(samples, soundfile.read(path)[0])


@pytest.mark.parametrize("counted", [0, 4096])
def test_a_wav_whose_recorder_died_is_an_error(counted):
    path = write("wav", "PCM_16")
    data = path.read_bytes()
    path.write_bytes(data[:4] + struct.pack("<I", 36 + counted) + data[8:40] + struct.pack("<I", counted) + data[44:])
    assert_fails(["x", f"x={path}"], f"counts {counted} bytes", "48000")


@pytest.mark.parametrize("tail", [b"LIST\4\0\0\0INFO", b"TAG" + bytes(125), bytes(512)])
def test_a_wav_may_go_on_after_its_samples(tail):
    path = write("wav", "PCM_16")
    samples, _ = load("-", stdin=path.read_bytes() + tail)
    np.testing.assert_array_equal(samples, soundfile.read(path)[0])


TAG = b"ID3\4\0\0\0\0\0\x0a" + bytes(10)


@pytest.mark.parametrize(
    ("extension", "before", "after"),
    [("ogg", b"", b""), ("flac", b"", b""), ("flac", TAG, b""), ("mp3", b"", b""), ("mp3", TAG, b"TAG" + bytes(125))],
)
def test_sounds_that_were_joined_are_an_error(extension, before, after):
    path = write(extension, None)
    one = before + path.read_bytes() + after
    path.write_bytes(one)
    assert len(load(path)[0]) == 24000
    path.write_bytes(one * 2)
    assert_fails(["x", f"x={path}"], "second stream")


def test_a_sound_whose_end_cannot_be_checked_is_an_error():
    path = write("wav", "PCM_16")
    path.write_bytes(TAG + path.read_bytes())
    assert_fails(["x", f"x={path}"], "tag")
    assert_fails(["x", f"x={write('aiff', 'PCM_16').replace(path)}"], "AIFF")


def mp3_frames(rate=44100):
    """Of a loud start and a long silence, so the first frames are the largest. The very first holds the Xing header."""
    soundfile.write("a.mp3", np.r_[np.random.default_rng(0).uniform(-0.5, 0.5, 4000), np.zeros(60000)], rate)
    data, frames = Path("a.mp3").read_bytes(), []
    while data:
        kilobits = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320][data[2] >> 4]
        length = 144_000 * kilobits // rate + (data[2] >> 1 & 1)
        frames.append(data[:length])
        data = data[length:]
    return frames


def mp3_in_wav(stream):
    form = struct.pack("<HHIIHHHHIHHH", 0x55, 1, 44100, 16000, 1, 0, 12, 1, 2, 417, 1, 1393)
    body = b"WAVEfmt " + struct.pack("<I", len(form)) + form + b"data" + struct.pack("<I", len(stream)) + stream
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize("wrap", [bytes, mp3_in_wav, lambda stream: TAG + stream + b"TAG" + bytes(125)])
def test_an_mp3_that_states_no_length_is_read_to_its_end(wrap):
    _, *frames = mp3_frames()
    trimmed, _ = soundfile.read("a.mp3", dtype="float32")
    Path("b.mp3").write_bytes(wrap(b"".join(frames)))
    samples, _ = load("b.mp3")
    assert len(samples) == 1152 * len(frames)
    delay = 576 + 529  # the encoder's and the decoder's, which only the header has taken off
    np.testing.assert_allclose(samples[delay : delay + len(trimmed)], trimmed, rtol=0, atol=1e-4)


def test_an_mp3_that_states_no_length_must_be_one_whole_stream():
    stream = b"".join(mp3_frames()[1:])
    for data, words in (stream[:-30], "truncated"), (stream + b"".join(mp3_frames(32000)[1:]), "second stream"):
        Path("b.mp3").write_bytes(data)
        assert_fails(["x", "x=b.mp3"], words)


def test_a_xing_header_may_count_no_frames():
    first, *frames = mp3_frames()
    count = first.index(b"Xing") + 8
    Path("b.mp3").write_bytes(first[:count] + bytes(4) + first[count + 4 :] + b"".join(frames))
    assert int(run("size(x.samples)", "x=b.mp3").stdout) == 1152 * len(frames)


def test_a_cut_shows_behind_several_tags():
    Path("b.mp3").write_bytes(TAG * 2 + b"".join(mp3_frames()[:-3]))
    assert_fails(["x", "x=b.mp3"], "truncated")


def test_a_wav_from_a_pipe_may_not_outgrow_its_placeholder():
    path, placeholder = write("wav", "PCM_16"), 0x7FFFF000
    data = path.read_bytes()
    with path.open("wb") as file:
        file.write(data[:40] + struct.pack("<I", placeholder))
        file.seek(44 + placeholder)  # which leaves a hole
        file.write(data[44:])
    assert_fails(["x", f"x={path}"], f"counts {placeholder} bytes")


@pytest.mark.parametrize("subtype", ["PCM_32", "DOUBLE"])
def test_samples_that_f32_would_round_load_as_f64(subtype):
    path = write("wav", subtype, (5000, 2))
    np.testing.assert_array_equal(load(path)[0], soundfile.read(path)[0], strict=True)


def with_flac_length(path, frames):
    data = path.read_bytes()
    word = int.from_bytes(data[18:26]) >> 36 << 36 | frames
    path.write_bytes(data[:18] + word.to_bytes(8) + data[26:])


def test_a_flac_stream_need_not_state_its_length():
    path = write("flac", "PCM_16", (600000, 2))
    expected, _ = soundfile.read(path)
    with_flac_length(path, 0)
    np.testing.assert_array_equal(load(path)[0], expected)


def test_a_declared_length_meets_the_memory_limit():
    path = write("flac", "PCM_16", (100, 8))
    with_flac_length(path, 2**36 - 1)
    assert_fails(["x", f"x={path}"], "memory")


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_saving_loses_nothing(dtype):
    samples = (np.random.default_rng(0).normal(size=(500, 3)) * 100).astype(dtype)
    np.save("x.npy", samples)
    value("{rate: 22050, samples: x}", "x=x.npy", "-o", "out.wav")
    back, rate = soundfile.read("out.wav", dtype=dtype)
    np.testing.assert_array_equal(back, samples)
    assert rate == 22050


def test_what_a_wav_cannot_hold():
    assert_fails(["[0.5]", "-o", "out.wav"], "samples and rate")
    assert_fails(["{samples: [1], rate: 8000}", "-o", "out.wav"], "f32")
    assert_fails(["{samples: [0.5], rate: 0}", "-o", "out.wav"], "rate")
    assert_fails(["{samples: zeros([2, 16000]), rate: 8000}", "-o", "out.wav"], "[frames, channels]")
    assert_fails(["{samples: [0.5], rate: 8000}", "-o", "out.mp3"], ".wav")


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_32"])
def test_info_shows_the_rate_and_duration(subtype):
    (facts,) = value("info", write("wav", subtype, (24000, 2)))
    assert (facts["shape"], facts["rate"], facts["duration"]) == ([24000, 2], 16000, 1.5)
