"""Exports the pretrained ResNet-18 with its labels, and runs resnet.c on a photograph.

python resnet.py FOLDER [PHOTO.jpg]
"""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib.cbook
import timm
import torch


def export(folder: Path) -> None:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    example = (torch.zeros(1, 3, 224, 224),)
    # The optimiser of onnxscript 0.5.6 gives this model wrong outputs, and the runtime has one of its own.
    options = {"input_names": ["pixels"], "output_names": ["logits"], "optimize": False, "verbose": False}
    torch.onnx.export(model, example, **options).save(folder / "resnet.onnx")
    names = timm.data.ImageNetInfo().label_descriptions()
    (folder / "labels.json").write_text(json.dumps([name.partition(",")[0] for name in names]))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not (folder / "labels.json").exists():
        export(folder)
    photos = sys.argv[2:] or [matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)]
    sys.exit(subprocess.call([folder / "resnet", folder / "resnet.onnx", folder / "labels.json", *photos]))
