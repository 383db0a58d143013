"""Downloads distilgpt2, and has the ravel command continue a text with gpt2.rv.

python gpt2.py [PROMPT]
"""

import json
import subprocess
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "distilbert/distilgpt2"
HERE = Path(__file__).parent


def run(prompt: list[int], count: int, *options: str) -> str:
    weights = hf_hub_download(MODEL, "model.safetensors")
    inputs = [f"model={weights}", f"prompt={json.dumps(prompt)}", f"count={count}"]
    return subprocess.check_output([HERE.parent / "build/ravel", "-f", HERE / "gpt2.rv", *inputs, *options], text=True)


if __name__ == "__main__":
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    prompt = tokenizer.encode(" ".join(sys.argv[1:]) or "The history of AI is a long").ids
    print(tokenizer.decode(prompt + json.loads(run(prompt, 32))))
