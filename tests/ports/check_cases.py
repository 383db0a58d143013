"""usage: check_cases.py [--board] COMMAND...
Feeds the worked examples to a build of run_cases.c, and compares its answers as tests/python/test_cases.py does.
A board may refuse a case for want of a random seed or of memory."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def parse(text):
    return json.loads(text, object_pairs_hook=tuple)


def equal(got, expected):
    if isinstance(expected, list | tuple):
        return type(got) is type(expected) and len(got) == len(expected) and all(map(equal, got, expected))
    if isinstance(expected, float) and isinstance(got, int | float):
        return math.isclose(got, expected, rel_tol=1e-6, abs_tol=1e-12) or (math.isnan(got) and math.isnan(expected))
    return got == expected


def agrees(answer, expected):
    if not expected.startswith("error"):
        return not answer.startswith("error") and equal(parse(answer), parse(expected))
    patterns = [rf"\b{word}\b" if word.isdigit() else re.escape(word) for word in expected.split()[1:]]
    message = answer.removeprefix("error ")
    return message != answer and all(re.search(pattern, message, re.IGNORECASE) for pattern in patterns)


def main(command):
    is_board = command[0] == "--board"
    command = command[is_board:]
    paths = [*sorted((HERE.parent / "cases").glob("*.txt")), HERE / "system.txt"]
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    cases = [line.split(" ==> ") for line in lines if line and not line.startswith("#")]
    programs = "".join(f"{program}\n" for program, _ in cases)
    done = subprocess.run(command, input=programs, stdout=subprocess.PIPE, encoding="utf-8", timeout=900)
    answers = done.stdout.split("\n")[:-1]
    passed = refused = 0
    for (program, expected), answer in zip(cases, answers, strict=False):
        if agrees(answer, expected):
            passed += 1
        elif is_board and re.match(r"error .*(no seed to give|out of memory: \d+ more)", answer):
            refused += 1
        else:
            print(f"{program} ==> {expected}\n    but got {answer[:200]}")
    if len(answers) < len(cases):
        print(f"It stopped, with status {done.returncode}, at: {cases[len(answers)][0]}")
    print(f"{passed} of {len(cases)} cases pass, and {refused} are refused")
    return passed + refused != len(cases) or done.returncode != 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
