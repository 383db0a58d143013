"""Ceilings a little above the sizes in docs/performance.md, so that growth is noticed. Its goals are lower."""

import platform
import subprocess

import pytest
from command import ROOT

BUILD = ROOT / "build"
LABEL = """#include <ravel/ravel.h>
int main(void) {
    rv_ctx *cx = rv_ctx_new(NULL);
    rv_array *logits = rv_wrap(cx, (float[]){1, 0, 3}, RV_F32, RV_DIMS(3));
    return (int)rv_to_int(cx, rv_argmax(cx, rv_softmax(cx, logits, -1), 0));
}
"""


pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or [int(part) for part in platform.libc_ver()[1].split(".") if part] < [2, 36],
    reason="the limits are for x86-64 with glibc 2.36 or later",
)


def test_the_stripped_library_does_not_grow(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "stripped", BUILD / "libravel.so"], check=True)
    assert (tmp_path / "stripped").stat().st_size < 2_600_000


def test_a_static_program_links_only_part_of_the_library(tmp_path):
    (tmp_path / "label.c").write_text(LABEL)
    link = ["cc", "-s", "-Wl,--gc-sections", f"-I{ROOT}/include", "label.c", BUILD / "libravel.a", "-lm", "-o", "label"]
    subprocess.run(link, cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "label"]).returncode == 2
    assert (tmp_path / "label").stat().st_size < 1_260_000
