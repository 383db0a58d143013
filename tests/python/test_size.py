"""The limits on size that docs/performance.md states, and the linker's choice of an engine."""

import platform
import re
import subprocess

import pytest
from command import ROOT

BUILD = ROOT / "build"
SCORES = "rv_wrap(cx, (float[]){1, 0, 3}, RV_F32, RV_DIMS(3))"

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or [int(part) for part in platform.libc_ver()[1].split(".") if part] < [2, 36],
    reason="the limits are for x86-64 with glibc 2.36 or later",
)


def static_program(folder, status, *options):
    source = f"#include <ravel/ravel.h>\nint main(void) {{ rv_ctx *cx = rv_ctx_new(NULL); return (int){status}; }}\n"
    (folder / "program.c").write_text(source)
    link = ["cc", "-Wl,--gc-sections", *options, f"-I{ROOT}/include", "program.c", BUILD / "libravel.a", "-lm"]
    subprocess.run([*link, "-o", "program"], cwd=folder, check=True)
    return folder / "program"


def symbols(*arguments):
    return subprocess.check_output(["nm", "-P", *arguments], text=True)


def test_the_stripped_library_is_under_its_limit(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "stripped", BUILD / "libravel.so"], check=True)
    assert (tmp_path / "stripped").stat().st_size < 2_500_000


def test_a_softmax_and_an_argmax_link_little(tmp_path):
    program = static_program(tmp_path, f"rv_to_int(cx, rv_argmax(cx, rv_softmax(cx, {SCORES}, -1), 0))")
    assert subprocess.run([program]).returncode == 2
    assert program.stat().st_size <= 250_000
    assert re.findall(r"^rv_exp_kernels_(\w+)", symbols(program), re.MULTILINE) == ["avx2", "avx512", "baseline"]


def test_functions_that_go_without_the_planner_record_nothing_and_make_only_numbers(tmp_path):
    exported = set(re.findall(r"^(rv_\w+) T", symbols("-D", BUILD / "libravel.so"), re.MULTILINE))
    members = re.split(r"^.*\]:$", symbols(BUILD / "libravel.a"), flags=re.MULTILINE)
    unmarked = "".join(member for member in members if "rv_planner_is_linked" not in member)
    functions = exported & set(re.findall(r"^(rv_\w+) T", unmarked, re.MULTILINE))
    assert functions >= {
        "rv_mul",
        "rv_where",
        "rv_cast",
        "rv_softmax",
        "rv_argmin",
        "rv_from",
        "rv_elements",
        "rv_item",
    }
    linked = symbols(static_program(tmp_path, "!cx", *(f"-Wl,-u,{name}" for name in functions)))
    assert re.search(r"^rv_direct_engine ", linked, re.MULTILINE)
    assert re.findall(r"^rv_(?!new_node)(\w+_node|evaluate|new_string|new_record|pack) ", linked, re.MULTILINE) == [
        "numbers_or_node"
    ]


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ('rv_length(rv_add(cx, rv_string(cx, "ab"), rv_string(cx, "c")))', 3),
        ("(rv_argmax(cx, rv_null(cx), 0) == NULL)", 1),
        (f'rv_length(rv_neg(cx, rv_record(cx, (const char *[]){{"a"}}, (rv_array *[]){{{SCORES}}}, 1)))', 3),
        (f"rv_length(rv_softmax(cx, rv_list(cx, (rv_array *[]){{{SCORES}, rv_int(cx, 1)}}, 1), 1))", 1),
        (f"rv_to_int(cx, rv_argmax(cx, rv_lt(cx, {SCORES}, rv_float(cx, 0.5)), 0))", 1),
    ],
)
def test_other_functions_bring_the_planner(tmp_path, status, expected):
    program = static_program(tmp_path, status)
    assert subprocess.run([program]).returncode == expected
    assert "rv_direct_engine " not in symbols(program)
