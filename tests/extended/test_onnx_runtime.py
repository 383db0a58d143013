"""The ONNX Runtime examples, against the same pipelines in PyTorch and NumPy."""

import json

import matplotlib.cbook
import numpy as np
import onnxruntime
import pytest
import timm
import torch
from example import BUILT, assert_refused, scored
from huggingface_hub import hf_hub_download
from PIL import Image
from tokenizers import Tokenizer

PHOTO = matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)
RESNET = "resnet", BUILT / "resnet.onnx", BUILT / "labels.json"
MINILM = "Xenova/all-MiniLM-L6-v2"
EDITS = {
    "upright": lambda photo: photo,
    "wide": lambda photo: photo.crop((0, 100, 512, 500)),
    "small": lambda photo: photo.reduce(4),
    "large": lambda photo: photo.resize((2301, 1535)),
    "tall": lambda photo: photo.crop((50, 0, 450, 600)),
    "grey": lambda photo: photo.convert("L"),
}


@pytest.fixture(scope="module")
def resnet():
    return timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()


@pytest.mark.parametrize("edit", EDITS)
def test_resnet_agrees_with_timm(resnet, edit, tmp_path):
    path = tmp_path / "photo.jpg"
    EDITS[edit](Image.open(PHOTO)).save(path)
    x = timm.data.create_transform(**timm.data.resolve_data_config(model=resnet))(Image.open(path).convert("RGB"))
    want = resnet(x[None])[0].softmax(0).topk(5)
    chances, names = scored(*RESNET, path)
    assert names == [timm.data.ImageNetInfo().index_to_description(i).split(",")[0] for i in want.indices.tolist()]
    torch.testing.assert_close(torch.tensor(chances), want.values, atol=2e-4, rtol=0)


def test_resnet_sees_a_uniform():
    assert "military uniform" in scored(*RESNET, PHOTO)[1]


def test_resnet_says_what_is_wrong(tmp_path):
    assert_refused(*RESNET, tmp_path / "missing.jpg", saying="missing.jpg")
    assert_refused("resnet", tmp_path / "missing.onnx", RESNET[2], PHOTO, saying="missing.onnx")


def test_minilm_agrees_with_numpy_on_unpadded_sentences():
    model = hf_hub_download(MINILM, "onnx/model.onnx")
    session = onnxruntime.InferenceSession(model)
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()

    def embedding(sentence):
        ids = np.array([tokenizer.encode(sentence).ids])
        hidden = session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})[0]
        return hidden[0].mean(0) / np.linalg.norm(hidden[0].mean(0))

    query, *sentences = json.loads((BUILT / "tokens.json").read_text())["text"]
    want = np.array([embedding(sentence) @ embedding(query) for sentence in sentences])
    nearest = np.argsort(-want)[:3]
    cosines, found = scored("minilm", model, BUILT / "tokens.json")
    assert found == [sentences[i] for i in nearest]
    np.testing.assert_allclose(cosines, want[nearest], atol=1e-4)
    assert all("dough" in sentence or "loaf" in sentence for sentence in found[:2])
