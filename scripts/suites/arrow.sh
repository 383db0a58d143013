# Arrow's C data interface, with PyArrow, Polars and DuckDB.
need_packages "${build_packages[@]}"
need_python
need_conda arrow python=3.12 numpy pyarrow polars python-duckdb pytest
build build -DRAVEL_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python"
PYTHONPATH=build/python .conda/arrow/bin/python -m pytest -q tests/extended/test_arrow.py
