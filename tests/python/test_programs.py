"""A short round of random programs: fused against unfused, on each instruction set and on 1 and 3 threads."""

import programs
import pytest


@pytest.mark.parametrize("first", range(0, 2000, 500))
def test_random_programs_agree_however_they_are_run(first):
    checked = [programs.check(seed) for seed in range(first, first + 500)]
    assert sum(program.steps for program in checked) > 2 * len(checked)
    assert 0 < sum(program.fails for program in checked) < len(checked) / 4
