"""Downloads MiniLM, tokenises a query and some sentences, and runs minilm.c on them.

python minilm.py FOLDER [QUERY]
"""

import json
import subprocess
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "Knead the dough, and leave it to rise for an hour.",
    "The kitten fell asleep on the windowsill.",
    "Heavy rain is expected along the coast tomorrow afternoon.",
    "The compiler warned about an unused variable.",
    "A hot oven gives the loaf a crisp crust.",
    "Shares fell after the bank raised its interest rate.",
    "Dogs need a walk every day.",
    "The night train to Vienna leaves from platform nine.",
]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    text = [" ".join(sys.argv[2:]) or "How do I bake bread?", *SENTENCES]
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(text)
    tokens = {
        "text": text,
        "input_ids": [row.ids for row in rows],
        "attention_mask": [row.attention_mask for row in rows],
        "token_type_ids": [row.type_ids for row in rows],
    }
    (folder / "tokens.json").write_text(json.dumps(tokens))
    sys.exit(subprocess.call([folder / "minilm", hf_hub_download(MODEL, "onnx/model.onnx"), folder / "tokens.json"]))
