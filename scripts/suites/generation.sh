# distilgpt2 in the language, against PyTorch.
export HF_HUB_CACHE=${HF_HUB_CACHE:-$PWD/build-examples/hub}
scripts/example gpt2
PYTHONPATH=examples .conda/transformers/bin/python -m pytest -q tests/extended/test_gpt2.py
