"""Resizing, colour, quantisation and suppression, against exact formulas in NumPy and against OpenCV."""

import cv2
import numpy as np
import pytest
import ravel
from hypothesis import given
from hypothesis import strategies as st
from strategies import INTEGERS, LAYOUTS, NUMPY, arrays, arrays_with_axis, assert_same, laid_out, name_of, shapes

aligns = st.sampled_from(["halfPixel", "corners", "asymmetric"])
modes = st.sampled_from(["linear", "nearest"])


def source_positions(old, new, align):
    """As numerators and their denominator."""
    i = np.arange(new)
    tops, bottom = {
        "halfPixel": ((2 * i + 1) * old - new, 2 * new),
        "corners": (i * (old - 1), max(new - 1, 1)),
        "asymmetric": (i * old, new),
    }[align]
    return np.clip(tops, 0, (old - 1) * bottom), bottom


def exact_resize(x, sizes, axes, mode, align):
    """For whole numbers, which stay exact until the one division."""
    total, divisor = x.astype(np.int64), 1
    for size, axis in zip(sizes, axes, strict=True):
        tops, bottom = source_positions(x.shape[axis], size, align)
        low, weight = np.divmod(tops, bottom)
        weight = np.where(2 * weight > bottom, bottom, 0) if mode == "nearest" else weight
        lanes = np.moveaxis(total, axis, -1)
        lanes = lanes[..., low] * (bottom - weight) + lanes[..., low + (weight > 0)] * weight
        total, divisor = np.moveaxis(lanes, -1, axis), divisor * bottom
    return total / divisor


@given(arrays(shape=shapes(1, 4, min_side=1), values="small"), modes, aligns, st.data())
def test_resize(x, mode, align, data):
    axes = data.draw(st.permutations(range(x.ndim)))[: data.draw(st.integers(1, 3))]
    sizes = [data.draw(st.integers(1, 20)) for _ in axes]
    got = ravel.eval(f"resize(x, {sizes}, {axes}, '{mode}', '{align}')", x=x)
    want = exact_resize(x, sizes, axes, mode, align)
    tolerance = {"f64": 1e-13, "f32": 1e-5, "f16": 1e-2, "bf16": 7e-2}.get(name_of(x.dtype), 0)
    assert_same(got, (want if tolerance else np.rint(want)).astype(x.dtype), atol=tolerance)


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,), (8,), (9,)])
@given(st.tuples(*[st.integers(1, 9), st.integers(1, 150)] * 2), modes, aligns, st.sampled_from(LAYOUTS))
def test_resize_of_bytes_is_exact(channels, sides, mode, align, layout):
    x = laid_out(np.random.default_rng(sides).integers(0, 256, (2, *sides[:2], *channels), np.uint8), layout)
    got = ravel.eval(f"resize(x, {list(sides[2:])}, [1, 2], '{mode}', '{align}')", x=x)
    assert_same(got, np.rint(exact_resize(x, sides[2:], [1, 2], mode, align)).astype(np.uint8))


@pytest.mark.parametrize("sizes", [(224, 224), (359, 641), (541, 1021), (3, 20011)])
def test_resize_agrees_with_opencv(sizes):
    x = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    got = np.asarray(ravel.eval("resize(x, s)", x=x, s=list(sizes)))
    np.testing.assert_array_equal(got, np.rint(exact_resize(x, sizes, [0, 1], "linear", "halfPixel")))
    assert np.abs(got.astype(int) - cv2.resize(x, sizes[::-1])).max() <= 1
    real = x.astype(np.float32)
    assert_same(ravel.eval("resize(x, s)", x=real, s=list(sizes)), cv2.resize(real, sizes[::-1]), atol=0.05)


@given(shapes(2, 2, max_size=9000), st.tuples(*[st.integers(1, 2)] * 2), st.booleans(), st.data())
def test_yuv_to_rgb(shape, steps, limited, data):
    rng = np.random.default_rng(shape)
    y, u, v = (rng.integers(0, 256, shape, np.uint8) for _ in "yuv")
    y, u, v = laid_out(y, data.draw(st.sampled_from(LAYOUTS))), u[:: steps[0], :: steps[1]], v[:: steps[1], :: steps[0]]
    got = ravel.eval("yuvToRgb(y, u, v, r)", y=y, u=u, v=v, r="limited" if limited else "full")
    blue = u.repeat(steps[0], 0).repeat(steps[1], 1)[: shape[0], : shape[1]] - 128.0
    red = v.repeat(steps[1], 0).repeat(steps[0], 1)[: shape[0], : shape[1]] - 128.0
    luma, blue, red = ((y - 16.0) * 255 / 219, blue * 255 / 224, red * 255 / 224) if limited else (y, blue, red)
    want = np.stack([luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue], -1)
    assert (got.dtype, got.shape) == ("u8", want.shape)
    np.testing.assert_allclose(np.asarray(got), want.clip(0, 255), atol=0.5002)


CAMERA_LAYOUTS = {
    "NV12": "yuvToRgb(f[:48], f[48:, ::2], f[48:, 1::2])",
    "NV21": "yuvToRgb(f[:48], f[48:, 1::2], f[48:, ::2])",
    "I420": "chroma = view(f[48:], [2, 24, -1]); yuvToRgb(f[:48], chroma[0], chroma[1])",
    "YUYV": "yuvToRgb(f[:, ::2], f[:, 1::4], f[:, 3::4])",
}


@pytest.mark.parametrize("layout", CAMERA_LAYOUTS)
def test_camera_layouts_agree_with_opencv(layout):
    frame = np.random.default_rng(0).integers(16, 236, (72, 100), np.uint8)
    want = cv2.cvtColor(frame.reshape(72, -1, 2 if layout == "YUYV" else 1), getattr(cv2, f"COLOR_YUV2RGB_{layout}"))
    np.testing.assert_allclose(np.asarray(ravel.eval(CAMERA_LAYOUTS[layout], f=frame), int), want, atol=1)


def parameters(x, axis, dtype):
    """Scales and zero points: as Ravel takes them, and shaped to broadcast."""
    rng = np.random.default_rng(x.shape)
    shape = () if axis is None else x.shape[axis]
    given = rng.choice([0.5, 2, 0.013], shape).astype(np.float32), rng.integers(0, 100, shape).astype(NUMPY[dtype])
    spread = [-1 if axis is not None and i == axis % x.ndim else 1 for i in range(x.ndim)]
    return given, [np.reshape(part, [part.size if n < 0 else 1 for n in spread]) for part in given]


@given(arrays_with_axis(), st.booleans(), st.sampled_from(INTEGERS), st.sampled_from(["even", "away"]))
def test_quantize(case, per_axis, dtype, rounding):
    x, axis = case[0], case[1] if per_axis else None
    (scale, zero), (scales, zeros) = parameters(x, axis, dtype)
    with np.errstate(all="ignore"):
        steps = np.nan_to_num(x.astype(np.float32) / scales).astype(np.longdouble)
    steps = np.rint(steps) if rounding == "even" else np.trunc(steps + np.copysign(0.5, steps))
    limits = np.iinfo(NUMPY[dtype])
    want = np.clip(steps + zeros, np.longdouble(limits.min), np.longdouble(limits.max)).astype(NUMPY[dtype])
    assert_same(ravel.eval(f"quantize(x, s, z, '{dtype}', a, '{rounding}')", x=x, s=scale, z=zero, a=axis), want)


def test_quantize_reads_a_chain_and_reports_its_faults():
    x = np.arange(100_000, dtype=np.int32)
    assert_same(ravel.eval("quantize(x % 7 * 2, 2, 1, 'u8')", x=x), (x % 7 + 1).astype(np.uint8))
    with pytest.raises(OverflowError):
        ravel.eval("quantize(x * x, 2, 1, 'u8')", x=x)


@given(arrays_with_axis(dtype=["i8", "u8", "i16", "u16", "i32", "u32"]), st.booleans())
def test_dequantize(case, per_axis):
    q, axis = case[0], case[1] if per_axis else None
    (scale, zero), (scales, zeros) = parameters(q, axis, name_of(q.dtype))
    want = (q.astype(np.int64) - zeros).astype(np.float32) * scales
    assert_same(ravel.eval("dequantize(q, s, z, a)", q=q, s=scale, z=zero, a=axis), want)


def greedy_nms(boxes, scores, iou, classes):
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    left, kept = np.argsort(-scores, kind="stable"), []
    while left.size:
        best, left = left[0], left[1:]
        kept.append(best)
        sides = np.minimum(boxes[left, 2:], boxes[best, 2:]) - np.maximum(boxes[left, :2], boxes[best, :2])
        shared = np.prod(sides.clip(0), axis=1)
        overlap = shared / np.maximum(areas[left] + areas[best] - shared, 1)
        left = left[(overlap <= iou) | (classes[left] != classes[best])]
    return np.array(kept, np.int64)


@given(
    st.sampled_from([0, 1, 9, 60, 700]), st.sampled_from([5, 40, 300]), st.sampled_from([0, 0.25, 0.5, 1]), st.data()
)
def test_nms(count, field, iou, data):
    rng = np.random.default_rng([count, field])
    corners = rng.integers(0, data.draw(st.permutations([field, 30])), (count, 2)) - 20
    boxes = np.hstack([corners, corners + rng.integers(0, 25, (count, 2))]).astype(np.float32)
    scores = data.draw(arrays("f32", (count,)))
    classes = rng.integers(0, data.draw(st.integers(1, 3)), count)
    want = greedy_nms(boxes, scores, iou, classes)
    assert_same(ravel.eval(f"nms(b, s, {iou}, c)", b=boxes, s=scores, c=classes), want)
    assert_same(ravel.eval(f"nms(b, s, {iou}, c, 5)", b=boxes, s=scores, c=classes), want[:5])


def test_nms_agrees_with_opencv():
    rng = np.random.default_rng(0)
    corners, sides, scores = rng.uniform(0, 600, (2000, 2)), rng.uniform(5, 80, (2000, 2)), rng.uniform(0.1, 1, 2000)
    got = ravel.eval("nms(b, s, 0.45)", b=np.hstack([corners, corners + sides]), s=scores)
    assert got.tolist() == list(cv2.dnn.NMSBoxes(np.hstack([corners, sides]), scores, 0, 0.45))
