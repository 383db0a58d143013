# Whisper in the language, against Transformers on PyTorch.
export HF_HUB_CACHE=${HF_HUB_CACHE:-$PWD/build-examples/hub}
scripts/example whisper
.conda/transformers/bin/python -m pytest -q tests/extended/test_whisper.py
