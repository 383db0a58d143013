"""Building and running the files that `ravel compile` writes.

As a script, `emitted.py FIRST COUNT [COMPILER...]` sends those random programs through it, and prints any that differ.
The compiler `native` runs them with native passes.
"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import random_programs
import ravel
from command import run

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
SANITIZED = ["gcc", "-std=c11", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

# Each array is an allocation of its exact size, and the work memory starts dirty and misaligned.
MAIN = """
#include "f.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void *dirty(size_t bytes) { return memset(malloc(bytes + !bytes), 0xa5, bytes); }
int main(void) {
    const size_t bytes[] = {%s};
    const int inputs = %d, count = sizeof bytes / sizeof *bytes;
    char *a[sizeof bytes / sizeof *bytes], *work = (char *)dirty(F_WORK_BYTES + 16);
    for (int i = 0; i < count; i++) a[i] = (char *)dirty(bytes[i]);
    for (int i = 0; i < inputs; i++) if (fread(a[i], 1, bytes[i], stdin) != bytes[i]) return 3;
    const char *error = f(%s, work + 16);
    if (error) fputs(error, stdout);
    for (int i = inputs; i < count && !error; i++) fwrite(a[i], 1, bytes[i], stdout);
    for (int i = 0; i < count; i++) free(a[i]);
    free(work);
    return error ? 7 : 0;
}
"""


class RefusedError(Exception):
    """The command would not compile it."""


def declaration(name, x):
    dtype = "bool" if x.dtype.kind == "b" else f"{x.dtype.kind}{8 * x.dtype.itemsize}"
    return f"{name}={dtype}[{','.join(map(str, x.shape))}]"


def run_alone(folder, source, inputs, compiler=SANITIZED, runner=(), operands=()):
    """The list of the outputs, or the message that it returned."""
    declarations = [declaration(name, x) for name, x in inputs.items()]
    done = run("compile", "-o", folder / "f.c", "--", source, *declarations, *operands)
    if done.returncode:
        assert done.returncode == 2, done
        raise RefusedError(done.stderr.decode().removeprefix("ravel: "))
    header = (folder / "f.h").read_text()
    outputs = [
        (random_programs.numpy_dtype(dtype), [int(length) for length in re.findall(r"\d+", shape)])
        for dtype, shape in re.findall(r" out  (\w+) \[(.*)\]", header)
    ]
    sizes = [x.nbytes for x in inputs.values()] + [dtype.itemsize * math.prod(shape) for dtype, shape in outputs]
    types = re.findall(r"(\w+) \*\w+,", header[header.index("const char *f(") :])
    arguments = ", ".join(f"({c_type} *)a[{i}]" for i, c_type in enumerate(types))
    (folder / "main.c").write_text(MAIN % (", ".join(map(str, sizes)), len(inputs), arguments))
    built = subprocess.run([*compiler, *STRICT, "f.c", "main.c", "-lm", "-o", "f"], cwd=folder, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()[:3000]
    data = b"".join(x.tobytes() for x in inputs.values())
    ran = subprocess.run([*runner, folder / "f"], input=data, capture_output=True, timeout=120)
    assert ran.returncode in (0, 7), ran.stderr.decode()[:3000]
    if ran.returncode:
        return ran.stdout.decode()
    starts = np.cumsum([0, *sizes[len(inputs) :]])
    return [
        np.frombuffer(ran.stdout[start:end], dtype).reshape(shape)
        for (dtype, shape), start, end in zip(outputs, starts, starts[1:], strict=False)
    ]


def may_round_otherwise(source):
    """The manual promises these no equal bits from one instruction set to another."""
    return bool(re.search(r"tanh|softmax|cumsum", source))


def difference(case, folder, compiler=SANITIZED):
    """How a random program differs when it stands alone, or None. RefusedError if it needs the library."""
    try:
        results = run_alone(folder, case.source, case.inputs, compiler)
    except RefusedError as refusal:
        if "--linked" in str(refusal):
            raise
        return None if case.error else f"refused: {refusal}"
    if isinstance(results, str) or case.error:
        # The message names the same function, but not the element.
        same = isinstance(results, str) and case.error and results.split(":")[0] == case.error.split(":")[0]
        return None if same else f"{results if isinstance(results, str) else None!r}, not {case.error!r}"
    return difference_in_results(case, results)


def native_difference(case):
    try:
        results = ravel.compile(case.source, native=True)(**case.inputs)
    except random_programs.FAILURES as failure:
        return None if random_programs.first_line(failure) == case.error else f"{failure}, not {case.error!r}"
    if case.error:
        return f"no error, not {case.error!r}"
    return difference_in_results(case, [np.asarray(results[name]) for name in case.results])


def difference_in_results(case, results):
    for got, (name, expected) in zip(results, case.results.items(), strict=True):
        if random_programs.have_same_bits(got, expected):
            continue
        if not may_round_otherwise(case.source) or (got.dtype, got.shape) != (expected.dtype, expected.shape):
            return f"other bits in {name}"
        if np.isclose(got.astype(float), expected.astype(float), 1e-3, 1e-3, equal_nan=True).mean() < 0.99:
            return f"other values in {name}"
    return None


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    failures = 0
    for seed in range(first, first + count):
        case = random_programs.program(seed)
        with tempfile.TemporaryDirectory() as name:
            try:
                compiler = sys.argv[3:] or SANITIZED
                found = native_difference(case) if compiler == ["native"] else difference(case, Path(name), compiler)
            except RefusedError as refusal:
                print(seed, "needs the library:", str(refusal).split(":")[0], flush=True)
                continue
            except AssertionError as failure:
                found = str(failure)
        if found:
            failures += 1
            print(seed, found, case.source, *(declaration(*each) for each in case.inputs.items()), sep="\n", flush=True)
    sys.exit(failures > 0)
