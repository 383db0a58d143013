"""ONNX's own test cases, from the installed package, for the operators and modes that Ravel has."""

import importlib

import numpy as np
import onnx
import pytest
import ravel
from onnx.backend.test.case import node

OPERATORS = "Resize NonMaxSuppression TopK Softmax ArgMax CumSum QuantizeLinear DequantizeLinear"
ALIGNS = {b"half_pixel": "halfPixel", b"align_corners": "corners", b"asymmetric": "asymmetric"}

# Importing a module registers its cases. The public collector imports every operator's, which is slow.
for name in OPERATORS.split():
    importlib.import_module(f"{node.__name__}.{name.lower()}")


def cases(operator, supported=lambda inputs, attributes: True):
    """Parametrises a test with each supported case's inputs by position, its attributes and its outputs."""
    found = []
    for case in node._NodeTestCases:
        call, *others = case.model.graph.node
        if others or call.op_type != operator:
            continue
        given, outputs = case.data_sets[0]
        by_name = dict(zip((value.name for value in case.model.graph.input), given, strict=True))
        inputs = [by_name.get(name) for name in call.input]
        attributes = {item.name: onnx.helper.get_attribute_value(item) for item in call.attribute}
        if supported(inputs, attributes):
            found.append(pytest.param(inputs, attributes, outputs, id=case.name))
    assert found, operator
    return pytest.mark.parametrize(("inputs", "attributes", "outputs"), found)


def check(got, want):
    assert (np.asarray(got).dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_allclose(np.asarray(got), want, rtol=1e-5, atol=1e-7)


def is_plain_resize(inputs, attributes):
    """Ravel takes sizes. Scales that give a fractional size sample elsewhere than that size rounded down would."""
    x, _, scales, *_ = inputs
    lengths = np.take(x.shape, attributes.get("axes", range(x.ndim)))
    return (
        attributes["mode"] in (b"nearest", b"linear", b"cubic")
        and attributes.get("coordinate_transformation_mode", b"half_pixel") in ALIGNS
        and not attributes.keys() & {"exclude_outside", "cubic_coeff_a", "nearest_mode", "keep_aspect_ratio_policy"}
        and (scales is None or not np.any(lengths * scales % 1))
    )


@cases("Resize", is_plain_resize)
def test_resize(inputs, attributes, outputs):
    axes = attributes.get("axes", list(range(inputs[0].ndim)))
    sizes = [outputs[0].shape[axis] for axis in axes]
    align = ALIGNS[attributes.get("coordinate_transformation_mode", b"half_pixel")]
    antialias = bool(attributes.get("antialias"))
    check(ravel.resize(inputs[0], sizes, axes, attributes["mode"].decode(), align, antialias), outputs[0])


@cases("NonMaxSuppression")
def test_non_max_suppression(inputs, attributes, outputs):
    boxes, scores, limit, iou, least = inputs
    if attributes.get("center_point_box"):
        boxes = np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], -1)
    program = f"i = nonzero(s > {least.item()}); i[nms(b[i], s[i], {iou.item()}, limit={limit.item()})]"
    kept = [
        [batch, label, index]
        for batch, label in np.ndindex(scores.shape[:2])
        for index in ravel.eval(program, b=boxes[batch], s=scores[batch, label]).tolist()
    ]
    assert kept == outputs[0].tolist()


@cases("TopK", lambda inputs, attributes: attributes.get("largest", 1))
def test_top_k(inputs, attributes, outputs):
    got = ravel.eval(f"topK(x, {inputs[1].item()}, {attributes['axis']})", x=inputs[0])
    check(got["values"], outputs[0])
    check(got["indices"], outputs[1])


@cases("Softmax")
def test_softmax(inputs, attributes, outputs):
    check(ravel.eval(f"softmax(x, {attributes.get('axis', -1)})", x=inputs[0]), outputs[0])


@cases("ArgMax", lambda inputs, attributes: not attributes.get("select_last_index"))
def test_argmax(inputs, attributes, outputs):
    axis, keep = attributes.get("axis", 0), bool(attributes.get("keepdims", 1))
    check(ravel.eval(f"argmax(x, axis={axis}, keepdims=k)", x=inputs[0], k=keep), outputs[0])


@cases("CumSum")
def test_cumsum(inputs, attributes, outputs):
    program = "scanAxisLast(x, add, a)" if attributes.get("reverse") else "cumsum(x, axis=a)"
    if attributes.get("exclusive"):
        program = f"shiftAxis({program}, {1 if attributes.get('reverse') else -1}, a)"
    # Ravel's integer sums are i64.
    want = outputs[0].astype(np.int64) if outputs[0].dtype.kind == "i" else outputs[0]
    check(ravel.eval(program, x=inputs[0], a=inputs[1].item()), want)


def is_plain_quantisation(inputs, attributes):
    """Not blocked, and not in one of the packed types, which come as protobuf messages."""
    return "block_size" not in attributes and not any(isinstance(value, onnx.TensorProto) for value in inputs)


def quantisation_inputs(inputs, attributes):
    x, scale, zero = map(np.asarray, inputs)
    return {"x": x, "s": scale, "z": zero, "a": attributes.get("axis", 1) if scale.ndim else None}


@cases("QuantizeLinear", is_plain_quantisation)
def test_quantize_linear(inputs, attributes, outputs):
    check(ravel.eval("quantize(x, s, z, dtype(z), a)", **quantisation_inputs(inputs, attributes)), outputs[0])


@cases("DequantizeLinear", is_plain_quantisation)
def test_dequantize_linear(inputs, attributes, outputs):
    check(ravel.eval("dequantize(x, s, z, a)", **quantisation_inputs(inputs, attributes)), outputs[0])
