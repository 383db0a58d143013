"""examples/gpt2.rv against Hugging Face's distilgpt2 on PyTorch."""

import json
import subprocess

import gpt2
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPTS = [
    "A",
    "The best way to learn a language is",
    "def add(a, b):\n",
    "Él dijo: «mañana» 🙂",
    "One, two, three. " * 90,
]


@pytest.fixture(scope="module")
def model():
    return AutoModelForCausalLM.from_pretrained(gpt2.MODEL).eval()


@pytest.mark.parametrize("text", PROMPTS, ids=range(len(PROMPTS)))
def test_the_tokens_are_pytorchs(model, text):
    prompt = AutoTokenizer.from_pretrained(gpt2.MODEL).encode(text)
    tokens = json.loads(gpt2.run(prompt, 48))
    # One pass with no cache gives the likeliest token after each prefix.
    with torch.inference_mode():
        likeliest = model(torch.tensor([prompt + tokens])).logits[0].argmax(-1)
    assert len(tokens) == 48
    assert tokens == likeliest[len(prompt) - 1 : -1].tolist()


def test_a_text_past_the_context_is_refused(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        gpt2.run([13] * 1000, 25)
    assert "at most 1024 tokens" in capfd.readouterr().err
