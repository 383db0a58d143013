"""The LiteRT example, against LiteRT's Python interpreter with NumPy around it."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from command import ROOT
from example import BUILT, assert_refused, scored

MODEL, DATA = BUILT / "digits.tflite", ROOT / "examples" / "data"


def logits_of(digits):
    interpreter = Interpreter(str(MODEL))
    interpreter.allocate_tensors()
    [first], [last] = interpreter.get_input_details(), interpreter.get_output_details()
    (in_scale, in_zero), (out_scale, out_zero) = first["quantization"], last["quantization"]
    for pixels in digits.astype(np.float32) / 16:
        interpreter.set_tensor(first["index"], (np.floor(pixels / in_scale + 0.5) + in_zero).astype(np.int8)[None])
        interpreter.invoke()
        yield (interpreter.get_tensor(last["index"])[0].astype(int) - out_zero) * out_scale


def test_every_digit_is_read_as_in_python():
    powers = np.exp(list(logits_of(np.load(DATA / "digits.npy"))))
    chances, digits = scored("litert", MODEL, DATA / "digits.npy")
    np.testing.assert_array_equal(np.array(digits, int), powers.argmax(1))
    np.testing.assert_allclose(chances, powers.max(1) / powers.sum(1), atol=1e-4)
    assert np.mean(powers.argmax(1) == np.load(DATA / "labels.npy")) > 0.95


def test_it_says_what_is_wrong(tmp_path):
    np.save(tmp_path / "short.npy", np.zeros((2, 63)))
    assert_refused("litert", MODEL, tmp_path / "short.npy", saying="[63]")
    assert_refused("litert", tmp_path / "missing.tflite", DATA / "digits.npy", saying="CreateModelFromFile")
