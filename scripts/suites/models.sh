# The examples on real runtimes and models, against the same pipelines in Python.
need_packages clang-tidy
need_python tests/python/requirements.txt
for name in resnet minilm litert; do scripts/example $name; done

# scripts/lint lacks the runtime's header.
clang-tidy --quiet examples/runtimes/{resnet,minilm}.c -- -std=c11 -Iinclude \
    -isystem .conda/onnx/include/onnxruntime/core/session
HF_HUB_CACHE=${HF_HUB_CACHE:-$PWD/build-examples/hub} .conda/onnx/bin/python -m pytest -q tests/extended/test_onnx_runtime.py
pytest -q tests/extended/test_litert.py
