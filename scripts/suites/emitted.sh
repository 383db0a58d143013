# Many random programs through ravel compile: under the sanitizers, and optimised by gcc and clang.
need_packages "${build_packages[@]}" libcmocka-dev clang g++ gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
need_python tests/python/requirements.txt

build build -DRAVEL_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python"
export PYTHONPATH=build/python
pytest -q tests/python/test_compile.py -k 'clang or aarch64 or vectors or whole_way' # these skip where a compiler is missing
python tests/python/emitted.py 1100 200
python tests/python/emitted.py 2000 80 gcc -O2 -march=native
python tests/python/emitted.py 3000 80 clang -O2 -march=native
RAVEL_CACHE=$PWD/build/native-cache RAVEL_FUSE=always python tests/python/emitted.py 4000 150 native
