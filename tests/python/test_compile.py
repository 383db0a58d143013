"""ravel compile, its CMake function, and native passes."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import emitted
import numpy as np
import pytest
import random_programs
import ravel
from command import RAVEL, ROOT, assert_fails, run, value
from emitted import STRICT, run_alone

numbers = np.random.default_rng(1)
PLAIN = ["gcc", "-std=c11", "-O1"]


def shell(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("seed", range(24))
def test_a_random_program_gives_the_same_alone(seed, tmp_path):
    case = random_programs.program(seed)
    try:
        assert emitted.difference(case, tmp_path) is None, case.source
    except emitted.RefusedError as refusal:
        pytest.skip(str(refusal))


@pytest.mark.parametrize("seed", range(100, 112))
def test_a_random_program_gives_the_same_natively(seed):
    case = random_programs.program(seed)
    assert emitted.native_difference(case) is None, case.source


MIXTURE = """
    s = p[:-2] + 2 * p[1:-1] + p[2:]; d = x - mean(x, axis=1, keepdims=true)
    {edges: cast(abs(s[:, 2:] - s[:, :-2]), 'u8'), spread: sqrt(sum(d * d, axis=1)), best: argmax(x, axis=1),
            turned: stack(x * x - d * d, x * d + d * x, axis=2), rest: floorDiv(k * k, 7 - k), grown: exp(x) + sin(d)}
"""
COMPILERS = {
    "gcc": ["gcc", "-std=c11", "-O2", "-march=native", "-ffp-contract=fast"],
    "g++": ["g++", "-xc++", "-O2"],
    "clang": ["clang", "-std=c11", "-O2", "-march=native"],
    "clang++": ["clang++", "-xc++", "-std=c++17", "-O2"],
    "no vectors": ["clang", "-std=c11", "-fgnuc-version=0", "-Wno-literal-range", "-O1"],  # for glibc's INFINITY
    "aarch64": ["aarch64-linux-gnu-gcc", "-std=c11", "-O2", "-static"],
}


@pytest.mark.parametrize("name", COMPILERS)
def test_it_builds_cleanly_and_gives_the_same_bits(name, tmp_path):
    runner = ["qemu-aarch64"] * (name == "aarch64")
    if not all(map(shutil.which, [COMPILERS[name][0], *runner])):
        pytest.skip("it is not installed")
    p, x = numbers.integers(0, 256, (9, 700), np.uint8), numbers.normal(size=(5, 203)).astype(np.float32)
    k = numbers.integers(-50, 7, 37, np.int32)
    inputs = {"p": p, "x": x, "k": k}
    edges, spread, best, turned, rest, grown = run_alone(tmp_path, MIXTURE, inputs, COMPILERS[name], runner)
    s = p[:-2] + 2 * p[1:-1].astype(int) + p[2:]
    d = np.asarray(ravel.eval("x - mean(x, axis=1, keepdims=true)", x=x))
    np.testing.assert_array_equal(edges, np.minimum(abs(s[:, 2:] - s[:, :-2]), 255))
    np.testing.assert_array_equal(spread, ravel.eval(MIXTURE, **inputs)["spread"])
    np.testing.assert_array_equal(best, x.argmax(1))
    np.testing.assert_array_equal(turned, np.stack([x * x - d * d, x * d + d * x], 2))
    np.testing.assert_array_equal(rest, k * k // (7 - k))
    np.testing.assert_allclose(grown, np.exp(x) + np.sin(d), 1e-5, 1e-6)


def every_rule():
    """A program that applies each element-wise function to each kind of number that it takes, and its inputs."""
    rows = re.findall(
        r'^\w+\(\w+, +RV_\w+, +"(\w+)", +\w+, +([12]),', (ROOT / "src/kernels/rules/list.h").read_text(), re.M
    )
    assert len(rows) > 55
    inputs, fields = {}, []
    for dtype in ("f32", "f64", "i32", "i64", "u64"):
        kind = random_programs.numpy_dtype(dtype)
        for name in "ab":
            x = numbers.normal(size=21) * 2 if kind.kind == "f" else numbers.integers(1, 6, 21)
            inputs[name + dtype] = x.astype(kind)
        for name, arity in rows:
            call = f"{name}(a{dtype}{f', b{dtype}' * (arity == '2')})"
            with contextlib.suppress(*random_programs.FAILURES):
                if np.asarray(ravel.eval(call, **inputs)).dtype.kind != "f" or kind.kind == "f":
                    fields.append(f"{name}_{dtype}: {call}")
    return f"{{{', '.join(fields)}}}", inputs


@pytest.mark.parametrize("name", COMPILERS)
def test_every_rule_can_be_embedded(name, tmp_path):
    runner = ["qemu-aarch64"] * (name == "aarch64")
    if not all(map(shutil.which, [COMPILERS[name][0], *runner])):
        pytest.skip("it is not installed")
    source, inputs = every_rule()
    results = run_alone(tmp_path, source, inputs, [*COMPILERS[name], "-O0"], runner)
    for got, (field, expected) in zip(results, ravel.eval(source, **inputs).items(), strict=True):
        np.testing.assert_allclose(got, np.asarray(expected), 1e-5 if got.itemsize == 4 else 1e-13, err_msg=field)


def test_every_cast_is_the_librarys(tmp_path):
    edges = [
        0,
        1,
        0.5,
        127,
        128,
        255.9,
        256,
        32767,
        65504,
        65520,
        2**24 + 1,
        2**31,
        2**32,
        2**53 + 2,
        2**63,
        2**64,
        1e39,
    ]
    seeds = np.array([*edges, *(-e for e in edges), np.inf, -np.inf, np.nan], float)
    dtypes = sorted(set(random_programs.DTYPES))
    inputs = {f"x{dtype}": np.asarray(ravel.cast(seeds, dtype)) for dtype in dtypes}
    inputs["xi64"] = np.append(inputs["xi64"], [2**62 + 2**54 + 1, -(2**62 + 2**54 + 1)])
    fields = [f"{name}{to}: cast({name}, '{to}')" for name in inputs for to in dtypes]
    fields += [f"{name}bf16: cast(cast({name}, 'bf16'), 'f32')" for name in inputs]
    source = f"{{{', '.join(fields)}}}"
    results = run_alone(tmp_path, source, inputs, [*emitted.SANITIZED, "-fsanitize=float-cast-overflow"])
    for got, (name, expected) in zip(results, ravel.eval(source, **inputs).items(), strict=True):
        assert random_programs.have_same_bits(got, np.asarray(expected)), name


def test_bytes_over_a_constant_are_rounded_as_a_division_is(tmp_path):
    x = np.arange(256, dtype=np.uint8)
    divisors = [255, 127.5, 3, 256, -255, 0.1, 1e-38, 3e38, 65521]
    source = ", ".join(f"q{i}: cast(x, 'f32') / {divisor}" for i, divisor in enumerate(divisors))
    for got, divisor in zip(run_alone(tmp_path, f"{{{source}}}", {"x": x}, PLAIN), divisors, strict=True):
        with np.errstate(over="ignore"):
            assert got.tobytes() == (x / np.float32(divisor)).tobytes(), divisor
    assert "/* over 255" in (tmp_path / "f.c").read_text()


def test_narrow_integers_are_summed_exactly(tmp_path):
    x = np.full((3, 70001), 65535, np.uint16)
    y = numbers.integers(-32768, -30000, x.shape, np.int16)
    got = run_alone(tmp_path, "{a: sum(x), b: sum(y, axis=1), c: sum(y < -31000)}", {"x": x, "y": y})
    for each, expected in zip(got, [x.sum(), y.sum(1), (y < -31000).sum()], strict=True):
        np.testing.assert_array_equal(each, expected)


def test_a_fault_is_a_message_with_its_place(tmp_path):
    source = 'unused = x * x\nt[x] # */ "??/ \\'
    inputs = {"x": np.array([1, 2, 3], np.int32), "t": np.arange(4, dtype=np.float32)}
    assert run_alone(tmp_path, source, inputs)[0].tolist() == [1, 2, 3]
    inputs["x"][1] = 4
    message = run_alone(tmp_path, source, inputs)
    assert "index is out of range for an axis of length 4\n  at line 2" in message
    assert 't[x] # */ "??/ \\' in message
    inputs["x"][2] = 50_000
    assert run_alone(tmp_path, source, inputs).startswith(
        "mul: overflow: a result of mul does not fit i32\n  at line 1"
    )


def test_an_unused_recurrence_still_fails(tmp_path):
    source = "unused = scanAxis(x, (s, v) => s * v + 1); x + 0.5"
    assert "overflow" in run_alone(tmp_path, source, {"x": np.full(50, 9, np.int32)}, PLAIN)


def test_only_the_chosen_branch_fails(tmp_path):
    inputs = {"n": np.array(0, np.int32), "x": np.arange(5, dtype=np.int32)}
    assert run_alone(tmp_path, "n != 0 ? floorDiv(x, n) : -x", inputs, PLAIN)[0].tolist() == [0, -1, -2, -3, -4]


@pytest.mark.parametrize("compiler", [PLAIN, ["g++", "-xc++"]], ids=["c", "c++"])
def test_names_and_text_stay_text(compiler, tmp_path):
    names = ["int", "class", "NULL", "work", "out", "f32", "é", "a$b", "a_b", "errno", "linux", "uint8_t", "s", "f"]
    fields = ["*/ x /*", 'a"b', "two\\nlines", "double", "", "work", "??/"]
    total = " + ".join(names)
    source = f"t = {total} # /* \\ */\n{{{', '.join(f'{chr(39)}{field}{chr(39)}: t' for field in fields)}}} # */ ??/"
    results = run_alone(tmp_path, source, {name: np.array([i], np.float32) for i, name in enumerate(names)}, compiler)
    assert [x.tolist() for x in results] == [[sum(range(len(names)))]] * len(fields)


def test_constants_are_built_in(tmp_path):
    table = numbers.normal(size=(40, 30)).astype(np.float32)
    np.save(tmp_path / "t.npy", table)
    x = numbers.normal(size=(30, 20)).astype(np.float32)
    source = "{a: T(t[::-2]) * x + n, same: x, fixed: t[0], none: x[:0]}"
    a, same, fixed, none = run_alone(tmp_path, source, {"x": x}, operands=[f"t={tmp_path / 't.npy'}", "n=3"])
    np.testing.assert_array_equal(a, table[::-2].T * x + 3)
    np.testing.assert_array_equal(same, x)
    np.testing.assert_array_equal(fixed, table[0])
    assert none.shape == (0, 20)


def test_a_camera_frame_becomes_an_input_in_little_code_and_memory(tmp_path):
    source = "frame = yuvToRgb(f[:750], f[750:, ::2], f[750:, 1::2])\n"
    source += (ROOT / "examples" / "recipes" / "letterbox.rv").read_text()
    f = numbers.integers(16, 236, (1125, 1334), np.uint8)
    np.testing.assert_array_equal(run_alone(tmp_path, source, {"f": f}, PLAIN)[0], ravel.eval(source, f=f))
    shell("gcc", "-O2", "-c", "f.c", cwd=tmp_path)
    assert int(shell("size", tmp_path / "f.o").splitlines()[1].split()[3]) < 30_000
    assert int(re.search(r"WORK_BYTES (\d+)", (tmp_path / "f.h").read_text())[1]) < 100_000


@pytest.mark.parametrize("crop", ["", "[1:, 3:]", "[:, 2:35]", "[:, ::-1]"])
def test_colour_planes_are_doubled_from_any_start(crop, tmp_path):
    source = f"yuvToRgb(y, u, v){crop} + 1"
    inputs = {
        name: numbers.integers(0, 256, shape, np.uint8)
        for name, shape in [("y", (40, 91)), ("u", (20, 46)), ("v", (20, 46))]
    }
    np.testing.assert_array_equal(run_alone(tmp_path, source, inputs)[0], ravel.eval(source, **inputs))


def test_the_steps_around_a_model_stand_alone(tmp_path):
    source = """p = softmax(x @ m, 1); y = booleanMaskUpdate(x, x < 0, 0); y[1:3] = 7
                {best: argmax(p, axis=1), bytes: quantize(y, 0.1, 3, 'i8'),
                 parts: mapDeep(r => r / sum(r), 1, y + 1)}"""
    inputs = {"x": numbers.normal(size=(70, 4)).astype(np.float32), "m": np.eye(4, dtype=np.float32)[::-1]}
    for got, expected in zip(run_alone(tmp_path, source, inputs), ravel.eval(source, **inputs).values(), strict=True):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("flag", ["-ffast-math", "-fsingle-precision-constant"])
def test_it_refuses_flags_that_change_results(flag, tmp_path):
    value("compile", "x + 1", "x=f32[4]", "-o", tmp_path / "f.c")
    done = subprocess.run(["gcc", flag, "-fsyntax-only", tmp_path / "f.c"], capture_output=True, text=True)
    assert done.returncode != 0
    assert flag in done.stderr


@pytest.mark.skipif(not shutil.which("clang") or os.uname().machine != "x86_64", reason="it needs clang for x86-64")
@pytest.mark.parametrize("flag", ["-funsafe-math-optimizations", "-freciprocal-math", "-fno-honor-nans"])
def test_it_overrides_the_flags_that_clang_has_no_macro_for(flag, tmp_path):
    x = np.append(numbers.normal(size=999), np.nan).astype(np.float32)
    source = "{third: x / 3, rounded: x + 4096 - 4096, gaps: x != x}"
    results = run_alone(tmp_path, source, {"x": x}, ["clang", "-O2", "-march=native", flag])
    for got, expected in zip(results, [x / 3, x + 4096 - 4096, np.isnan(x)], strict=True):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sort(x)", "x=f32[900]"], ["sort", "--linked"]),
        (["x[x > 0]", "x=f32[900]"], ["--linked"]),
        (["[x, 'text']", "x=f32[9]"], ["--linked"]),
        (["sum(x) > 0 ? x : x[:2]", "x=f32[9]"], ["--linked"]),
        (["sum(x) > 0 ? x : cast(x, 'i32')", "x=f32[9]"], ["--linked"]),
        (["i < 9 ? t[i] : t[0]", "t=f32[9]", "i=i32[]"], ["--linked"]),
        (["i < 9 && t[i] > 0", "t=f32[9]", "i=i32[]"], ["--linked"]),
        (["x + y", "x=f32[9]"], ['unknown name "y"']),
        (["x + y", "x=f32[9]", "--linked"], ['unknown name "y"']),
        (["x + y", "x=f32[9]", "y=f32[8]", "--linked"], ["[9]", "[8]"]),
        (["x", "x=f33[9]"], ["f33", "dtype"]),
        (["x", "x=f32[9"], ["shape"]),
        (["x", "x=f32[-1]"], ["shape"]),
        (["x", "x=f32"], ["shape"]),
        (["x", "x=f32[99999999999,99999999999]"], []),
        (["x", "x=f32[1]", "x=f32[1]"], ["twice"]),
        (["x", "x=f32[1]", "--name", "int"], ["--name"]),
        (["x", "x=f32[1]", "--name", "exp"], ["--name"]),
        (["x", "x=f32[1]", "--name", "state"], ["--name"]),
        (["x", "x=f32[1]", "--name", "a*/b"], ["--name"]),
    ],
)
def test_an_error_leaves_no_file(arguments, words, tmp_path):
    assert_fails(["compile", *arguments, "-o", tmp_path / "f.c"], *words)
    assert not list(tmp_path.iterdir())


def test_it_keeps_a_header_that_it_did_not_write(tmp_path):
    (tmp_path / "f.h").write_text("mine")
    assert_fails(["compile", "x", "x=f32[1]", "-o", tmp_path / "f.c"], "f.h")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f.h", "mine")]


LINKED_MAIN = """
#include "top.h"
#include <stdio.h>
int entered;
static float x[50000];
int main(void) {
    for (int i = 0; i < 50000; i++) x[i] = (float)(i * 7 % 50000) / 64;
    rv_ctx *cx = rv_ctx_new(NULL);
    rv_fn *f = top(cx);
    for (int64_t length = 50000; length >= 49999; length--) {
        rv_array *input = rv_wrap(cx, x, RV_F32, RV_DIMS(length));
        entered = 0;
        rv_array *result = rv_call_named(cx, f, (const char *[]){"x"}, &input, 1);
        printf("%s %d\\n", rv_to_string(cx, rv_to_json(cx, result)), entered > 0);
    }
    int failed = rv_error(cx) != RV_OK;
    rv_ctx_free(cx);
    return failed;
}
"""


def test_a_linked_file_runs_its_own_passes_where_they_suit(tmp_path):
    np.save(tmp_path / "w.npy", np.array([2, 3], np.float32))
    source = 'y = sort(x * w[0] + 1) # "*/\nsum(abs(y - n) * w[1] > 600)'
    value("compile", source, "x=f32[50000]", "w=w.npy", "n=2", "--linked", "-o", "top.c", cwd=tmp_path)
    code = (tmp_path / "top.c").read_text()
    assert code.count("static const rv_compiled_plan p") == 2
    (tmp_path / "top.c").write_text("extern int entered;\n" + code.replace("return s;", "entered = 1; return s;"))
    (tmp_path / "main.c").write_text(LINKED_MAIN)
    library = ROOT / "build" / "libravel.a"
    shell(
        *PLAIN, *STRICT, "-I", ROOT / "include", "top.c", "main.c", library, "-lm", "-pthread", "-o", "f", cwd=tmp_path
    )
    shell("g++", "-xc++", *STRICT, "-I", ROOT / "include", "-fsyntax-only", "top.c", cwd=tmp_path)
    passes = abs(np.arange(50000) * 7 % 50000 / 64 * 2 - 1) * 3 > 600
    assert shell(tmp_path / "f").split() == [str(passes.sum()), "1", str(passes[:-1].sum()), "0"]
    assert "rv_program_as_c" not in shell("nm", library)


@pytest.mark.parametrize("is_cross", [False, True])
def test_the_example_goes_the_whole_way(is_cross, tmp_path):
    example = ROOT / "examples" / "compiled"
    if is_cross and not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")):
        pytest.skip("there is no cross-compiler")
    options = ["--toolchain", ROOT / "cmake" / "aarch64.cmake", "-DCMAKE_EXE_LINKER_FLAGS=-static"] * is_cross
    shell("cmake", "-S", example, "-B", tmp_path, "-G", "Ninja", f"-DRAVEL_COMMAND={RAVEL}", *options)
    shell("cmake", "--build", tmp_path)
    assert shell(*["qemu-aarch64"] * is_cross, tmp_path / "watch") == shell(sys.executable, example / "check.py")


def test_a_projects_flags_do_not_change_results(tmp_path):
    if not shutil.which("clang"):
        pytest.skip("it is not installed")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user C)
        add_compile_options(-ffast-math)
        add_subdirectory({ROOT} ravel EXCLUDE_FROM_ALL)
        add_library(user STATIC)
        ravel_compile(user f.rv "x=f32[4]")
    """)
    options = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DRAVEL_COMMAND={RAVEL}"]
    shell("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", *options)
    entries = json.loads((tmp_path / "build" / "compile_commands.json").read_text())

    def resolved(name):
        """What clang's driver makes of the flags for that file."""
        command = next(entry["command"] for entry in entries if entry["file"].endswith(name))
        return subprocess.run([*command.partition(" -o ")[0].split(), "-###", "-xc", "-"], capture_output=True).stderr

    assert b"-ffp-contract=off" in resolved("/f.c")
    assert not re.search(rb"-ffast-math|-menable-no-nans|-mreassociate|-ffp-contract=(on|fast)", resolved("/chain.c"))


# Native passes.

PROGRAM = "x = arange(300000); sum((x * 3 + 1) & 255)"
TOTAL = int(((np.arange(300000) * 3 + 1) & 255).sum())


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RAVEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_cached_pass_is_not_built_again(cache, tmp_path, monkeypatch):
    counting = tmp_path / "counting"
    counting.write_text(f'#!/bin/sh\necho >> "{tmp_path}/count"\nexec "$@"\n')
    counting.chmod(0o700)
    monkeypatch.setenv("CC", f"{counting} cc")
    assert [value(PROGRAM, "--native"), value(PROGRAM, "--native")] == [TOTAL, TOTAL]
    assert (tmp_path / "count").read_text() == "\n"
    assert cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_entry_is_built_again(kept, cache):
    value(PROGRAM, "--native")
    (entry,) = cache.iterdir()
    size = entry.stat().st_size
    os.truncate(entry, int(size * kept))
    assert value(PROGRAM, "--native") == TOTAL
    assert entry.stat().st_size == size


def test_processes_may_build_at_once(cache):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: value(PROGRAM, "--native"), range(3))) == [TOTAL] * 3
    assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize("is_above", [False, True])
def test_a_folder_that_others_can_write_is_refused(is_above, cache):
    cache.mkdir()
    (cache.parent if is_above else cache).chmod(0o777)
    assert_fails([PROGRAM, "--native"], "others can write")
    assert not list(cache.iterdir())


def test_the_cache_drops_its_oldest_entries_and_nothing_else(cache):
    cache.mkdir(0o700)
    for age, name in enumerate(["a" * 32 + ".ravel", "b" * 32 + ".ravel", "mine"]):
        with (cache / name).open("wb") as file:
            file.truncate(40 << 20)
        os.utime(cache / name, (1000 - age, 1000 - age))
    assert value(PROGRAM, "--native") == TOTAL
    assert [(cache / name).exists() for name in ("a" * 32 + ".ravel", "b" * 32 + ".ravel", "mine")] == [
        True,
        False,
        True,
    ]


def test_a_missing_or_failing_compiler_is_an_error(cache, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    assert_fails([PROGRAM, "--native"], "C compiler", "no-such-compiler")
    with pytest.raises(ValueError, match="C compiler"):
        ravel.compile("x => x", native=True)
    monkeypatch.setenv("CC", "false")
    assert_fails([PROGRAM, "--native"], "could not build")
    assert not list(cache.iterdir())


def test_a_native_fault_is_the_interpreters(cache):
    source = "x = cast(arange(300000), 'i32'); sum(x * x + 1)"
    assert run(source, "--native").stderr == run(source).stderr != b""
    assert len(list(cache.iterdir())) == 1


def test_changing_sizes_and_numbers_do_not_build_without_end(cache):
    f = ravel.compile("(x, n) => bitXor(x * n + 11, x) - 5", native=True)
    for length in range(20000, 20012):
        x = np.arange(length, dtype=np.int16)
        for n in (np.int16(2), np.int16(3), np.int16(4)):
            np.testing.assert_array_equal(f(x, n), ((x.astype(int) * n + 11) ^ x) - 5)
    assert 1 <= len(list(cache.iterdir())) <= 3


def test_a_fused_function_may_be_native(cache):
    def steps(x):
        return ravel.abs(x * 5 - 77) * x + 13

    x = np.arange(30011, dtype=np.float32)
    np.testing.assert_array_equal(ravel.fuse(native=True)(steps)(x), abs(x * 5 - 77) * x + 13)
    np.testing.assert_array_equal(ravel.fuse(steps)(x[1:]), (abs(x * 5 - 77) * x + 13)[1:])
    assert len(list(cache.iterdir())) == 1


PIXELS = {
    "cast((p[..., 0] * 7 + p[..., 1] * 200 + p[..., -1] * 49) >> 8, 'u8')": (
        lambda p, m: (p[..., 0] * 7 + p[..., 1] * 200 + p[..., -1] * 49) >> 8
    ),
    "cast(p[..., -1], 'f32') * 0.5 - cast(m[..., 0], 'f32') * 2": lambda p, m: p[..., -1] * 0.5 - m[..., 0] * 2,
    "abs(m[:, 2:, 0] - m[:, :-2, 0]) * 3 + m[:, 1:-1, 0]": (
        lambda p, m: abs(m[:, 2:, 0] - m[:, :-2, 0]) * 3 + m[:, 1:-1, 0]
    ),
    "cast((p * m + 255 - m) >> 8, 'u8')": lambda p, m: (p * m + 255 - m) >> 8,
}


@pytest.mark.parametrize("source", PIXELS)
@pytest.mark.parametrize("channels", [3, 4])
def test_native_code_reads_pixels(source, channels):
    p, m = (numbers.integers(0, 256, (131, 203, count), np.uint8) for count in (channels, 1))
    expected = PIXELS[source](p.astype(int), m.astype(int))
    np.testing.assert_array_equal(ravel.compile(source, native=True)(p=p, m=m), expected)


def test_a_native_function_may_write_over_its_input():
    x = np.arange(100003, dtype=np.float32)
    expected = x * 2 + 1
    buffer = ravel.Buffer.create_fixed([x.size], "f32")
    np.asarray(buffer)[:] = x
    ravel.compile("x => x * 2 + 1", native=True).into(buffer, buffer.array())
    np.testing.assert_array_equal(buffer.array(), expected)
