"""Trains an int8 classifier on all but 20 of the digits, and runs litert.c on those.

python litert.py FOLDER [DIGITS.npy]
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools.flatbuffer_utils import write_model
from numpy.typing import NDArray

Array = NDArray[Any]
DATA = Path(__file__).parents[1] / "data"
HELD_OUT = 20


def train(pixels: Array, labels: Array) -> Array:
    """Softmax regression, by gradient descent."""
    weights = np.zeros((10, 64))
    for _ in range(500):
        powers = np.exp(pixels @ weights.T)
        weights -= (powers / powers.sum(axis=1, keepdims=True) - np.eye(10)[labels]).T @ pixels / len(pixels)
    return weights


def tensor(name: str, shape: list[int], scale: float, zero_point: int, buffer: int = 0) -> object:
    steps = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
    return schema.TensorT(name=name, shape=shape, type=schema.TensorType.INT8, buffer=buffer, quantization=steps)


def one_layer_model(weights: Array, largest_logit: float) -> object:
    step = np.abs(weights).max() / 127
    tensors = [
        tensor("pixels", [1, 64], 1 / 255, -128),
        tensor("weights", [10, 64], step, 0, buffer=1),
        tensor("logits", [1, 10], largest_logit / 127, 0),
    ]
    layer = schema.OperatorT(
        inputs=[0, 1, -1],
        outputs=[2],
        builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
        builtinOptions=schema.FullyConnectedOptionsT(),
    )
    code = schema.BuiltinOperator.FULLY_CONNECTED
    return schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=6)],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[2], operators=[layer])],
        buffers=[schema.BufferT(), schema.BufferT(data=np.rint(weights / step).astype(np.int8).view(np.uint8).ravel())],
    )


if __name__ == "__main__":
    model, unseen = Path(sys.argv[1], "digits.tflite"), Path(sys.argv[1], "unseen.npy")
    digits, labels = np.load(DATA / "digits.npy"), np.load(DATA / "labels.npy")
    weights = train(digits[HELD_OUT:] / 16, labels[HELD_OUT:])
    write_model(one_layer_model(weights, np.abs(digits[HELD_OUT:] / 16 @ weights.T).max()), str(model))
    np.save(unseen, digits[:HELD_OUT])
    sys.exit(subprocess.call([Path(sys.argv[1], "litert"), model, sys.argv[2] if sys.argv[2:] else unseen]))
