"""The built libraries and their headers, as a linker and a compiler see them."""

import re
import subprocess
from pathlib import Path

import pytest
import ravel

INCLUDE = Path(__file__).parents[2] / "include"
HEADERS = sorted(INCLUDE.glob("ravel/*.h"))
BUILD = Path(ravel.__file__).parents[2]


def exported_names(library):
    return set(subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split())


def dynamic_entries(library, tag):
    return set(re.findall(rf"{tag} +(\S+)", subprocess.check_output(["objdump", "-p", library], text=True)))


@pytest.mark.parametrize("library", ["libravel", "libravel-io"])
def test_a_library_exports_what_its_headers_declare_under_a_versioned_soname(library):
    text = "".join(header.read_text() for header in HEADERS if (header.name == "io.h") == (library == "libravel-io"))
    declared = set(re.findall(r"^RV_API [^(;]*\b(rv_\w+)\(", text, re.MULTILINE))
    exported = exported_names(BUILD / f"{library}.so")
    assert declared and declared <= exported
    assert [name for name in exported if not name.startswith("rv_")] == []
    assert dynamic_entries(BUILD / f"{library}.so", "SONAME") == {
        f"{library}.so.{ravel.__version__.rpartition('.')[0]}"
    }


def test_the_core_needs_only_the_c_library():
    assert all(re.match(r"lib(c|m|pthread)\.|ld-", name) for name in dynamic_entries(BUILD / "libravel.so", "NEEDED"))


def test_the_python_module_exports_only_its_entry_point():
    assert exported_names(ravel._core.__file__) == {"PyInit__core"}


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c11"], ["c++", "-xc++", "-std=c++11"]], ids=["C11", "C++11"])
def test_each_header_compiles_alone(compiler):
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{INCLUDE}"]
    subprocess.run([*compiler, *strict, *HEADERS], check=True)
