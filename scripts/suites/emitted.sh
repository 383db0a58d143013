# Many random programs through ravel compile: under the sanitizers, and optimised by gcc and clang.
need_packages "${build_packages[@]}" libcmocka-dev clang g++ gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
need_python tests/python/requirements.txt

build build -DRAVEL_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python"
export PYTHONPATH=build/python
pytest -q tests/python/test_compile.py
python tests/python/emitted.py 1000 300
python tests/python/emitted.py 2000 150 gcc -O2 -march=native
python tests/python/emitted.py 3000 150 clang -O2 -march=native
RAVEL_CACHE=$PWD/build/native-cache RAVEL_FUSE=always python tests/python/emitted.py 4000 200 native
