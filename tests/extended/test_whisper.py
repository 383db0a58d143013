"""The Whisper example against Transformers, on synthesised speech."""

import json
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from huggingface_hub import snapshot_download
from transformers import WhisperForConditionalGeneration, WhisperProcessor

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/whisper"
FOLDER = Path(snapshot_download("openai/whisper-tiny", allow_patterns=["model.safetensors", "*.json", "*.txt"]))


def ravel(*arguments):
    return subprocess.check_output([ROOT / "build/ravel", "-f", EXAMPLE / "log_mel.rv", *arguments])


@pytest.mark.parametrize(
    "sentence",
    ["The quick brown fox jumps over the lazy dog.", "We met at a small cafe in Paris, and talked about the weather."],
)
def test_whisper_gives_pytorchs_tokens(sentence, tmp_path):
    path = tmp_path / "speech.wav"
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, sentence], check=True)
    with wave.open(str(path)) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768
        samples = scipy.signal.resample_poly(samples, 16000, sound.getframerate())
    processor = WhisperProcessor.from_pretrained(FOLDER)
    features = processor(samples, sampling_rate=16000, return_tensors="pt").input_features

    (tmp_path / "mel.rv").write_text("logMel(sound)")
    ravel("-f", tmp_path / "mel.rv", f"sound={path}", "-o", tmp_path / "mel.npy")
    np.testing.assert_allclose(np.load(tmp_path / "mel.npy"), features[0].T, rtol=0, atol=1e-4)

    model = WhisperForConditionalGeneration.from_pretrained(FOLDER)
    expected = model.generate(features, language="en", task="transcribe")[0].tolist()
    files = {"model": "model.safetensors", "vocabulary": "vocab.json", "settings": "generation_config.json"}
    inputs = [f"{name}={FOLDER / file}" for name, file in files.items()]
    result = json.loads(ravel("-f", EXAMPLE / "transcribe.rv", f"sound={path}", *inputs))
    assert result == {"tokens": expected, "text": processor.decode(expected)}
