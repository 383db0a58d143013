"""The element-wise rules stand alone: as source, and in what a program links."""

import re
import subprocess

import pytest
from command import ROOT

INCLUDES = [f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"]


@pytest.mark.parametrize("header", ["elements.h", "vectors.h"])
@pytest.mark.parametrize("language", [["-xc", "-std=c11", "-D_GNU_SOURCE"], ["-xc++", "-std=c++17"]], ids=["c", "c++"])
def test_rules_build_without_the_library(header, language):
    command = ["cc", *language, "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-MD", "-MF/dev/stdout", *INCLUDES, "-"]
    used = subprocess.check_output(command, input=f'#include "kernels/rules/{header}"\n', text=True)
    own = set(re.findall(rf"{re.escape(str(ROOT))}/(\S+)", used))
    assert own
    assert [path for path in own if not re.match(r"src/kernels/(rules/|isa/|simd\.h)", path)] == []


def test_naming_a_rule_links_only_its_kernels(tmp_path):
    source = (
        '#include "kernels/rule.h"\nint main(void) { return !rv_kernel_of(&rv_tanh_rule, RV_ISA_BASELINE, RV_F32); }'
    )
    program = tmp_path / "program"
    libraries = ["-xnone", ROOT / "build/libravel.a", "-lm", "-Wl,--gc-sections"]
    subprocess.run(["cc", *INCLUDES, "-xc", "-", *libraries, "-o", program], input=source, text=True, check=True)
    subprocess.run([program], check=True)
    symbols = subprocess.check_output(["nm", program], text=True)
    assert set(re.findall(r" map_(\w+)", symbols)) == {"tanh_f32", "tanh_f64"}
