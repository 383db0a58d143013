"""The scripts in examples/recipes, against the NumPy and OpenCV that they replace."""

import itertools

import cv2
import numpy as np
import pytest
import ravel
from command import ROOT
from scipy import optimize
from strategies import assert_same


def recipe(name, **inputs):
    return ravel.eval((ROOT / "examples" / "recipes" / f"{name}.rv").read_text(), **inputs)


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(("height", "width"), [(1080, 1920), (641, 333), (640, 640), (31, 50), (1, 3000)])
def test_letterbox(height, width):
    frame, zoom = noise(height, width, 3), 640 / max(height, width)
    fitted = cv2.resize(frame, (max(round(width * zoom), 1), max(round(height * zoom), 1)))
    rows, columns = 640 - fitted.shape[0], 640 - fitted.shape[1]
    bars = rows // 2, rows - rows // 2, columns // 2, columns - columns // 2
    boxed = cv2.copyMakeBorder(fitted, *bars, cv2.BORDER_CONSTANT, value=(114,) * 3)
    assert_same(recipe("letterbox", frame=frame), cv2.dnn.blobFromImage(boxed, 1 / 255)[0], atol=1.01 / 255)


@pytest.mark.parametrize("confident", [0, 1, 400])
def test_yolo(confident):
    rng = np.random.default_rng(confident)
    out = np.vstack([rng.uniform(40, 200, (4, 2100)), rng.uniform(0, 0.25, (5, 2100))]).astype(np.float32)
    out[rng.integers(4, 9, confident), rng.integers(0, 2000, confident)] = rng.uniform(0.3, 1, confident)
    out[:, -1] = np.nan
    corners, sides, scores, classes = (out[:2] - out[2:4] / 2).T, out[2:4].T, out[4:].max(0), out[4:].argmax(0)
    boxes = np.hstack([corners, sides])
    kept = list(cv2.dnn.NMSBoxesBatched(boxes[:-1], scores[:-1], classes[:-1].astype(np.int32), 0.25, 0.45))
    assert min(confident, 1) <= len(kept) <= max(confident / 2, 1)
    got = recipe("yolo", out=out[None])
    assert_same(got["boxes"], np.hstack([corners, corners + sides])[kept], atol=1e-4)
    assert_same(got["scores"], scores[kept])
    assert_same(got["classes"], classes[kept])


@pytest.mark.parametrize("background", [0, 99])
def test_overlay(background):
    # Whole logits and a zoom of 4 keep the blends exact, so that both sides break the same ties.
    photo, palette, logits = noise(48, 64, 3), noise(4, 3), noise(12, 16, 4).astype(np.float32) % 50
    logits[..., 0] += background
    labels = cv2.resize(logits, (64, 48)).argmax(-1)
    want = np.where(labels[..., None] != 0, (photo.astype(int) + palette[labels]) // 2, photo).astype(np.uint8)
    assert_same(recipe("overlay", photo=photo, logits=logits.transpose(2, 0, 1), palette=palette), want)


@pytest.mark.parametrize("path", ["hh-e-ll-loo--", "éé-é", "---", ""])
def test_ctc(path):
    alphabet = list("-heloé")
    logits = np.eye(6, dtype=np.float32)[[alphabet.index(symbol) for symbol in path]] + noise(len(path), 6) / 999
    want = "".join(symbol for symbol, _ in itertools.groupby(path) if symbol != "-")
    assert recipe("ctc", logits=logits, alphabet=alphabet) == want


@pytest.mark.parametrize("p", [0, 0.5, 0.9, 1])
def test_top_p_draws_each_token_of_the_nucleus_by_its_chance(p):
    logits = np.random.default_rng(0).normal(0, 2, 40).astype(np.float32)
    logits[::7] = -np.inf
    chances = np.exp(logits / 0.8) / np.exp(logits / 0.8).sum()
    likelier = np.array([chances[chances > own].sum() for own in chances])
    want = np.where((likelier < p) | (likelier == 0), chances, 0)
    draws = [*np.arange(1000) / 1000, np.nextafter(1, 0)]
    tokens = [int(recipe("top_p", logits=logits, temperature=0.8, p=p, draw=float(draw))) for draw in draws]
    assert want[tokens].min() > 0
    np.testing.assert_allclose(np.bincount(tokens, minlength=40) / len(draws), want / want.sum(), atol=0.002)


@pytest.mark.parametrize(("height", "width"), [(480, 640), (90, 122)])
def test_nv12(height, width):
    frame = noise(height * 3 // 2, width).clip(16, 235)
    real = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12), (224, 224)) / 127.5 - 1
    got = np.asarray(recipe("nv12", frame=frame, scale=1 / 64, zeroPoint=-3))
    assert (got.dtype, got.shape) == (np.int8, (224, 224, 3))
    # OpenCV's fixed-point arithmetic may be a level off in each of its two steps, which is one quantum.
    np.testing.assert_allclose(got, real * 64 - 3, atol=1.51)
    assert abs(np.mean(got - (real * 64 - 3))) < 0.1


def test_align_face():
    photo, landmarks = noise(300, 400, 3), np.array([[150, 120], [215, 135], [178, 165], [145, 190], [200, 203.0]])
    template = np.array([[38, 52], [74, 52], [56, 72], [42, 92], [71, 92.0]])
    equations = np.array([row for x, y in landmarks for row in ([x, -y, 1, 0], [y, x, 0, 1])])
    a, b, right, down = np.linalg.lstsq(equations, template.ravel())[0]
    want = cv2.warpAffine(photo, np.array([[a, -b, right], [b, a, down]]), (112, 112))
    got = recipe("align_face", photo=photo, landmarks=landmarks, template=template)
    np.testing.assert_allclose(np.asarray(got, int), want, atol=1)


def test_text_boxes():
    chance = np.zeros((200, 300), np.float32)
    assert recipe("text_boxes", chance=chance).shape == (0, 4, 2)
    for centre, sides, angle, value in [
        ((80, 40), (90, 14), 12, 0.9),
        ((200, 130), (120, 20), -31, 0.8),
        ((40, 150), (30, 30), 0, 0.4),
    ]:
        cv2.fillPoly(chance, [np.int32(cv2.boxPoints((centre, sides, angle)))], value)
    chance[190, 290] = 1
    count, labels = cv2.connectedComponents(np.uint8(chance > 0.5))
    want = [cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(np.uint8(labels == i)))) for i in range(1, count - 1)]
    np.testing.assert_allclose(np.sort(recipe("text_boxes", chance=chance), 1), np.sort(want, 1), atol=1e-2)


@pytest.mark.parametrize(("old", "new"), [(30, 26), (0, 4), (4, 0)])
def test_track(old, new):
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 200, (30, 2))
    moved = rng.permutation(corners + rng.normal(0, 7, (30, 2)))
    tracks, boxes = np.hstack([corners, corners + 30])[:old], np.hstack([moved, moved + 30])[:new]
    shared = (30 - abs(tracks[:, None, :2] - boxes[:, :2])).clip(0).prod(2)
    iou = shared / (1800 - shared)
    pairs = [pair for pair in zip(*optimize.linear_sum_assignment(-iou * (iou > 0.3)), strict=True) if iou[pair] > 0.3]
    got = {name: value.tolist() for name, value in recipe("track", tracks=tracks, boxes=boxes).items()}
    assert list(zip(got["track"], got["box"], strict=True)) == pairs
    assert sorted(got["track"] + got["lost"]) == list(range(old))
    assert sorted(got["box"] + got["born"]) == list(range(new))
