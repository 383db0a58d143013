"""Greedy generation with distilgpt2 on one thread: examples/gpt2.rv against PyTorch with its key-value cache.

Both have the weights in memory. The exit status is 1 if Ravel is not twice as fast.
"""

import json
import os
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
import gpt2

JOBS = [(7, 32), (7, 100), (200, 32)]  # tokens given, and tokens made
TARGET, ROUNDS = 2, 3


def pytorch_milliseconds(model: torch.nn.Module, prompt: list[int], count: int) -> float:
    start = time.perf_counter()
    tokens, cache = torch.tensor([prompt]), None
    for _ in range(count):
        step = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = step.logits.argmax(-1), step.past_key_values
    return (time.perf_counter() - start) * 1e3


def main() -> bool:
    os.environ["RAVEL_THREADS"] = "1"
    torch.set_num_threads(1)
    model = AutoModelForCausalLM.from_pretrained(gpt2.MODEL).eval()
    ratios = []
    for given, count in JOBS:
        prompt = list(range(1000, 1000 + given))
        ours = json.loads(gpt2.run(prompt, count, "--time", str(ROUNDS)))["min_ms"]
        with torch.inference_mode():
            theirs = min(pytorch_milliseconds(model, prompt, count) for _ in range(ROUNDS))
        ratios.append(theirs / ours)
        print(f"{count:3} tokens after {given:3}: {ours:5.0f} ms, PyTorch {theirs:5.0f} ms: {ratios[-1]:.2f}")
    return bool(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
