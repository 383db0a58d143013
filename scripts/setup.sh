# Sourced by the other scripts: goes to the project's root, and installs whatever is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(build-essential cmake ninja-build pkg-config libzip-dev libcsv-dev libpng-dev libjpeg-dev libexif-dev
                libsndfile1-dev libedit-dev)
cores=$(getconf _NPROCESSORS_ONLN)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need_packages NAME...: Debian or Ubuntu packages.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. It needs the equivalents of: $*" >&2
        return
    fi
    local missing=() package
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt-get: ${missing[*]}"
    (
        flock 9 # another suite may be installing
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
    ) 9<scripts/setup.sh
}

# need_python REQUIREMENTS...: PyPI packages, in .venv, whose programs then come first on the PATH.
need_python() {
    need_packages python3-venv python3-dev
    [ -x .venv/bin/pip ] || "${PYTHON:-$(PATH=/usr/bin:$PATH command -v python3)}" -m venv .venv
    PATH=$PWD/.venv/bin:$PATH
    local list stamp
    for list; do
        stamp=.venv/${list//\//-}
        cmp -s "$list" "$stamp" && continue
        echo "Installing into .venv with pip:" $(grep -v '^#' "$list")
        pip install -q -r "$list"
        cp "$list" "$stamp"
    done
}

# need_conda NAME PACKAGE...: conda-forge packages, in .conda/NAME.
need_conda() {
    local folder=$PWD/.conda/$1
    shift
    [ "$(cat "$folder/packages.txt" 2>/dev/null)" != "$*" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba on the PATH, to install from conda-forge: $*" >&2
        return 1
    fi
    echo "Installing into ${folder#"$PWD"/} with micromamba: $*"
    micromamba create -y -q -p "$folder" -c conda-forge --override-channels "$@"
    echo "$*" >"$folder/packages.txt"
}

# need_source NAME: the source of a Debian or Ubuntu package, in .sources/NAME. It leaves apt's own lists alone.
need_source() {
    local folder=$PWD/.sources/$1 work=$PWD/.sources/apt
    [ ! -d "$folder" ] || return 0
    need_packages dpkg-dev
    echo "Fetching into ${folder#"$PWD"/} with apt-get source: $1"
    mkdir -p "$work/lists/partial"
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        grep -E '/(debian|ubuntu[^/]*)/ ' | sort -u >"$work/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
               -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work")
    (cd "$work" && "${apt[@]}" update && "${apt[@]}" source "$1" >/dev/null && mv "$1"-*/ "$folder")
    rm -r "$work"
}

# with_node COMMAND...: runs it with node, tsc, eslint and esbuild.
with_node() {
    local folder=$PWD/.conda/node
    need_conda node nodejs typescript=5.9 eslint=10 esbuild
    CONDA_PREFIX=$folder NODE_PATH=$folder/lib/node_modules PATH=$folder/bin:$PATH "$@"
}

# build_wasm [CMAKE_OPTION...]. Emscripten comes last on the PATH, since it brings a clang and a Python.
build_wasm() {
    need_packages cmake ninja-build
    need_conda emscripten emscripten=4.0.9
    PATH=$PATH:$PWD/.conda/emscripten/bin build build-wasm --preset wasm "$@"
}

# For the distilgpt2 example, and for PyTorch's own run of that model.
need_transformers() {
    need_conda transformers python=3.12 pytorch-cpu=2.10 transformers scipy pytest
}

# build FOLDER [CMAKE_OPTION...]
build() {
    local folder=$1
    shift
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$folder" --log-level=WARNING "$@" >/dev/null
    echo "Building in $folder/"
    cmake --build "$folder" --parallel "$cores" | { grep -v '^\[' || true; }
}

# c_tests FOLDER [CMAKE_OPTION...]: builds the C tests, and runs all whose names do not match $except.
c_tests() {
    build "$@" -DRAVEL_TESTS=ON
    ctest --test-dir "$1" --parallel "$cores" --output-on-failure --no-tests=error -E "${except:-^$}" |
        grep -v '^ *Start'
}
