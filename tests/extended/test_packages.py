"""Each package is built from a copy of the checkout, installed outside it, and then runs the main job."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VERSION = re.search(r"project\(ravel VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]
DIGITS, LABELS = ROOT / "examples/data/digits.npy", ROOT / "examples/data/labels.npy"
PROGRAM = ROOT / "examples/digits.rv"
SCORE = "1770 of 1797 right"
QUICK = "-DRAVEL_WIDEST_ISA=baseline"  # for builds that only differ in how the source arrives

# The main job with no NumPy: the files' last bytes are their u8 elements.
PYTHON_JOB = """
import pathlib, sys, ravel
program, digits, labels = (pathlib.Path(name).read_bytes() for name in sys.argv[1:])
score = ravel.eval(program.decode(), digits=ravel.view(digits[-1797 * 64:], [1797, 64]), labels=labels[-1797:])
print(f"{score['right']} of {score['total']} right", ravel.__version__, *pathlib.Path(ravel.__file__).parent.iterdir())
"""


def run(*command, cwd=None, **variables):
    """Runs a command that cannot see the checkout's own build, and returns its output."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    environment |= {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count()), **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


def build(source, *options):
    run("cmake", "-S", source, "-B", source / "build", *options)
    run("cmake", "--build", source / "build")
    return source / "build"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "--initial-branch=main", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Copy", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def built(repository):
    return build(repository, "-DCMAKE_INSTALL_LIBDIR=lib")


@pytest.fixture(scope="module")
def prefix(built, tmp_path_factory):
    """An installed tree, moved after it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", built, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def check_command(prefix):
    assert VERSION in run(prefix / "bin/ravel", "--version")
    score = run(prefix / "bin/ravel", "-f", PROGRAM, f"digits={DIGITS}", f"labels={LABELS}")
    assert score == '{"right": 1770, "total": 1797}'
    assert (prefix / "share/man/man1/ravel.1").is_file()
    assert (prefix / "share/bash-completion/completions/ravel").is_file()


def pkg_config(prefix, *arguments):
    return shlex.split(run("pkg-config", *arguments, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"))


def test_the_installed_command(prefix):
    check_command(prefix)


def test_pkg_config(prefix, tmp_path):
    assert pkg_config(prefix, "--modversion", "ravel", "ravel-io") == [VERSION, VERSION]
    flags = pkg_config(prefix, "--cflags", "--libs", "ravel-io")
    run("cc", ROOT / "examples/digits.c", *flags, "-o", tmp_path / "digits")
    assert run(tmp_path / "digits", DIGITS, LABELS, LD_LIBRARY_PATH=prefix / "lib") == SCORE


def test_pkg_config_names_all_that_the_static_libraries_need(prefix, tmp_path):
    flags = pkg_config(prefix, "--static", "--cflags", "--libs", "ravel-io")
    flags = [f"-l:lib{flag[2:]}.a" if flag.startswith("-lravel") else flag for flag in flags]
    run("cc", ROOT / "examples/digits.c", *flags, "-o", tmp_path / "digits")
    assert run(tmp_path / "digits", DIGITS, LABELS) == SCORE


def test_find_package(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user C CXX)
        find_package(ravel {VERSION} REQUIRED)
        add_executable(digits {ROOT}/examples/digits.c)
        target_link_libraries(digits PRIVATE ravel::io)
        set(CMAKE_CXX_STANDARD 11)
        add_executable(core_only core_only.cpp)
        target_link_libraries(core_only PRIVATE ravel::static)
    """)
    shutil.copy(ROOT / "tests/extended/core_only.c", tmp_path / "core_only.cpp")
    programs = build(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(programs / "digits", DIGITS, LABELS) == SCORE
    assert run(programs / "core_only", PROGRAM.read_text(), DIGITS, LABELS) == SCORE


def test_fetch_content_builds_the_core_alone(repository, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user C)
        include(FetchContent)
        FetchContent_Declare(ravel GIT_REPOSITORY {repository.as_uri()} GIT_TAG main)
        FetchContent_MakeAvailable(ravel)
        add_executable(core_only {ROOT}/tests/extended/core_only.c)
        target_link_libraries(core_only PRIVATE ravel::ravel)
    """)
    # An empty root hides every library and header that CMake could search for.
    hidden = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("LIBRARY", "INCLUDE", "PACKAGE")]
    programs = build(tmp_path, f"-DCMAKE_FIND_ROOT_PATH={tmp_path}/nothing", *hidden, QUICK)
    assert run(programs / "core_only", PROGRAM.read_text(), DIGITS, LABELS) == SCORE
    assert not list(programs.rglob("libravel-io*"))


def test_the_deb(built, tmp_path):
    run("cpack", "-G", "DEB", "-B", tmp_path, cwd=built)
    (package,) = tmp_path.glob(f"ravel_{VERSION}_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libzip" in depends and "libexif" in depends and "libsndfile" in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_command(tmp_path / "root/usr")


def test_the_tarball(built, tmp_path):
    run("cpack", "-G", "TGZ", "-B", tmp_path, cwd=built)
    (package,) = tmp_path.glob(f"ravel-{VERSION}-*.tar.gz")
    run("tar", "-xf", package, cwd=tmp_path)
    check_command(tmp_path / package.name.removesuffix(".tar.gz"))


def check_pip_install(requirement, folder, **variables):
    run(sys.executable, "-m", "venv", folder / "venv")
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-cache-dir", requirement, **variables)
    output = run(python, "-c", PYTHON_JOB, PROGRAM, DIGITS, LABELS, cwd=folder)
    assert output.startswith(f"{SCORE} {VERSION} {folder}")
    assert "__init__.pyi" in output and "py.typed" in output


def test_pip_installs_a_wheel_built_from_the_sdist(repository, tmp_path):
    run("git", "clone", repository, tmp_path / "checkout")
    run(sys.executable, "-m", "build", "--outdir", tmp_path, tmp_path / "checkout")
    (wheel,) = tmp_path.glob(f"ravel_array-{VERSION}-cp311-abi3-*.whl")
    check_pip_install(wheel, tmp_path)


def test_pip_installs_a_git_url_with_only_a_compiler(repository, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in filter(None, map(shutil.which, "cc as ld ar ranlib strip git sh uname ccache".split())):
        (tmp_path / "bin" / Path(program).name).symlink_to(program)
    check_pip_install(f"git+{repository.as_uri()}", tmp_path, PATH=tmp_path / "bin", CC="cc", CMAKE_ARGS=QUICK)
