# The Python module with PyTorch and Dask. conda-forge's PyTorch is far smaller than the CUDA build that pip installs.
# Its version is that of scripts/example, so that one download serves both.
need_packages "${build_packages[@]}"
need_python
need_conda exchange python=3.12 pytorch-cpu=2.10 numpy dask-core distributed pytest
build build -DRAVEL_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python"
PYTHONPATH=build/python .conda/exchange/bin/python -m pytest -q tests/extended/test_torch{,_images}.py tests/extended/test_dask.py
