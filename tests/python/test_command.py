"""The command: its arguments, subcommands, signals, and the terminal, through a pseudo-terminal."""

import contextlib
import json
import os
import pty
import re
import resource
import select
import signal
import stat
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from command import RAVEL, ROOT, assert_fails, run, value

ENDLESS = "reduceAxis(arange(1000000), (a, b) => size(sort(random([100000]))))"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "1")
    np.save("x.npy", np.arange(6, dtype="f4").reshape(2, 3))


class Terminal:
    def __init__(self, *arguments, program=RAVEL):
        self.screen, child = pty.openpty()
        command = ["setsid", "--ctty", program, *arguments]
        self.process = subprocess.Popen(command, stdin=child, stdout=child, stderr=child)
        os.close(child)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)

    def read(self):
        assert select.select([self.screen], [], [], 20)[0], self.unread
        with contextlib.suppress(OSError):
            self.unread += os.read(self.screen, 65536).replace(b"\r", b"")
            return True
        return False

    def expect(self, text):
        while text.encode() not in self.unread:
            assert self.read(), self.unread
        self.unread = self.unread.partition(text.encode())[2]

    def wait_until_reading(self):
        """The editor shows its prompt a moment before it takes over the terminal, and would miss a control key."""
        deadline = time.monotonic() + 20
        while Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(") ")[2][0] != "S":
            assert time.monotonic() < deadline
            time.sleep(0.001)

    def type(self, keys, *replies, while_busy=False):
        if keys and not while_busy:
            self.wait_until_reading()
        os.write(self.screen, keys.encode())
        for reply in replies:
            self.expect(reply)


def shown(*arguments):
    with Terminal(*arguments) as terminal:
        while terminal.read():
            pass
        return terminal.unread.decode()


def test_options_stand_anywhere():
    assert run("--json", "x[0] * 2", "x=x.npy").stdout == b"[0.0, 2.0, 4.0]\n"
    assert value("-x[1, 1]", "--json", "x=x.npy") == -4
    assert value("--", "-f", "f=x.npy")[1] == [-3, -4, -5]
    assert value("y=3") == 3
    assert value("--", "help", "help=-", stdin=b"7\n") == 7


def test_scripts():
    Path("s.rv").write_text("\ufeff# doubles\r\ny = x * 2\r\nsum(y)\r\n")
    assert value("x=x.npy", "-f", "s.rv") == 30
    assert value("-f", "-", stdin=b"1 + 1") == 2


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--jsno", "1"], ["--jsno"]),
        (["1", "-o"], ["-o", "value"]),
        (["1", "--time", "0"], ["--time"]),
        (["1", "+", "2"], ["NAME=FILE", "+"]),
        (["x", "x=none.npy"], ["none.npy", "No such file"]),
        (["x", "x=."], ["directory"]),
        (["x", "x=x.npy", "x=x.npy"], ["repeated"]),
        (["x", "x=-", "y=-"], ["standard input"]),
        (["1", "-o", "none/x.npy"], ["none/x.npy"]),
        (["1", "--atol", "1"], ["diff"]),
        (["diff", "x.npy"], ["usage"]),
        (["diff", "x.npy", "x.npy", "--rtol", "-1"], ["--rtol"]),
        (["info", "x.npy", "-o", "y.npy"], ["-o"]),
        (["x.npy"], ["ravel info x.npy"]),
        (["y=none.npy"], ["no file none.npy"]),
        (["x => x"], ["function"]),
        (["help", "sofmax"], ["softmax"]),
        (["x + [1, 2]", "x=x.npy"], ["add", "[2, 3]", "[2]"]),
    ],
)
def test_errors(arguments, words):
    assert_fails(arguments, *words, stdin=b"1")


def test_time():
    times = value("T(x)", "x=x.npy", "--time", 5, "-o", "y.npy")
    assert list(times) == ["median_ms", "min_ms"] and times["median_ms"] >= times["min_ms"] > 0
    assert np.array_equal(np.load("y.npy"), np.load("x.npy").T)


def test_help_and_version():
    assert "reduceAxis(a, f, axis=0" in run("help", "reduceAxis").stdout.decode()
    usage = run("help").stdout.decode()
    assert "booleanMaskUpdate" in usage and max(map(len, usage.splitlines())) <= 80
    assert b"--rtol" in run("help", "diff").stdout
    assert b"baseline" in run("--version", env={"RAVEL_ISA": "baseline"}).stdout
    for page in "docs/command.md", "cli/ravel.1", "cli/ravel.bash":
        text = (ROOT / page).read_text().replace("\\-", "-")
        assert [option for option in re.findall(r"--[a-z-]+", usage) if option not in text] == []


def test_info():
    np.savez("a.npz", f=[1, np.nan, 3, -np.inf], big=[2**63 - 1, 2**63 - 3], none=np.zeros((0, 2), "u1"), s=["a"])
    plain, floats, big, none, strings = value("info", "x.npy", "a.npz")
    assert list(plain) == ["file", "dtype", "shape", "size", "min", "max", "mean", "nan", "inf"]
    assert list(plain.values()) == ["x.npy", "f32", [2, 3], 6, 0, 5, 2.5, 0, 0]
    assert [floats[key] for key in ("member", "min", "max", "nan", "inf")] == ["f", -np.inf, 3, 1, 1]
    assert big["min"] == 2**63 - 3 and none["mean"] is None and strings["dtype"] == "any"
    assert "█" in shown("info", "x.npy") and "nan 1" in shown("info", "a.npz")


def test_info_counts_complex_nans(tmp_path):
    np.save(tmp_path / "z.npy", [1j, complex(np.nan, 0), complex(0, np.nan)])
    assert value("info", tmp_path / "z.npy")[0]["nan"] == 2


def test_info_and_diff_go_on_past_a_bad_member():
    np.savez("a.npz", bad=np.ones(1, np.clongdouble), good=[1])
    done = run("info", "none.npy", "a.npz")
    assert done.returncode == 2 and b'"good"' in done.stdout and b"complex" in done.stderr
    done = run("diff", "a.npz", "a.npz")
    assert done.returncode == 2 and b'"good"' in done.stdout and done.stderr.count(b"complex") == 1


def diff(a, b, *options, status):
    np.save("a.npy", a)
    np.save("b.npy", b)
    return value("diff", "a.npy", "b.npy", *options, status=status)[0]


def test_diff_measures():
    a = np.random.default_rng(3).normal(size=(200, 300))
    b = a.copy()
    b[150, 7] += 0.5
    b[2, 3] *= 1.001
    report = diff(a, b, status=1)
    assert (report["differing"], report["first_at"], report["absolute_at"]) == (2, [2, 3], [150, 7])
    assert report["max_absolute_error"] == pytest.approx(0.5)
    assert report["max_relative_error"] == pytest.approx(np.max(abs(a - b) / abs(b)))
    assert report["cosine"] == pytest.approx(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-12)
    assert diff(a, b, "--rtol", 0.01, status=1)["differing"] == 1
    assert diff(a, b, "--atol=0.6", status=0)["equal"]
    assert "2 of 60000 elements differ" in shown("diff", "a.npy", "b.npy")


def test_diff_is_exact():
    assert diff(np.array([1, np.nan, np.inf, 0], "f2"), [1, np.nan, np.inf, -0.0], status=0)["equal"]
    assert diff([2**53 + 1], [2.0**53], status=1)["max_absolute_error"] == 1
    assert diff([np.nan, np.inf], [1, -np.inf], "--rtol", 9, status=1)["differing"] == 2
    assert diff(["a", "b"], ["a", "c"], status=1)["first_at"] == [1]
    assert "shapes" in diff([1, 1], [[1, 1]], status=1)["note"]


def test_a_nan_does_not_hide_the_worst_error():
    report = diff([np.nan, 1, 5], [0, 1, 4], status=1)
    assert [report[key] for key in ("differing", "not_finite", "max_absolute_error", "absolute_at")] == [2, 1, 1, [2]]
    assert "at [2]: 5 against 4" in shown("diff", "a.npy", "b.npy")


def test_diff_sees_a_transpose():
    x = np.arange(48).reshape(4, 4, 3)
    assert "only by a transpose: A equals transpose(B, 1, 2, 0)" in diff(x, x.transpose(2, 0, 1), status=1)["note"]
    assert "only by a transpose" in diff(x[..., 0], x[..., 0].T, status=1)["note"]
    assert "48 elements differ" in diff(x, x.T + 100, status=1)["note"]


def test_diff_goes_member_by_member():
    np.savez("a.npz", same=[1], changed=[1], lost=[1])
    Path("b.json").write_text('{"new": 0, "changed": [2], "same": [1.0]}')
    verdicts = {row["member"]: row["equal"] for row in value("diff", "a.npz", "b.json", status=1)}
    assert verdicts == {"same": True, "changed": False, "lost": False, "new": False}
    Path("x.csv").write_text("a,b,c\n0,1,2\n3,4,5\n")
    assert value("diff", "x.csv", "x.npy")[0]["equal"]
    value("convert", "x.npy", "x.safetensors")
    assert value("diff", "x.npy", "x.safetensors")[0]["equal"]


def test_grid(monkeypatch):
    assert shown("[[1, -20], [300, 4]]") == "i64 [2, 2]\n  1  -20\n300    4\n"
    assert shown("x > 1", "x=x.npy") == "bool [2, 3]\n0  0  1\n1  1  1\n"
    assert shown("{a: [1, 2], name: ['é', 'bc']}") == 'table [2, 2]\n  a  name\ni64   any\n  1   "é"\n  2  "bc"\n'
    assert shown("[1, [2]]", "--json") == "[1, [2]]\n"
    lines = shown("view(arange(8000000), [8, 1000, 1000])").splitlines()
    assert len(lines) < 150 and max(map(len, lines)) <= 80 and lines[-1].endswith("7999999") and "..." in lines[2]
    monkeypatch.delenv("NO_COLOR")
    assert "\33[" in shown("[1]")


def test_a_vector_wraps_until_it_is_long():
    lines = shown("arange(100)").splitlines()[1:]
    assert " ".join(lines).split() == list(map(str, range(100))) and max(map(len, lines)) <= 80
    assert shown("arange(1000)").split()[21:24] == ["19", "...", "980"]


def test_control_characters_do_not_reach_the_terminal():
    name = "a\33[2J\x9b\x7f\7"
    Path(file := f"{name}.json").write_text(json.dumps({name: [name]}))
    for arguments in ["info", file], ["diff", file, file], ["x", f"x={file}"], ["x.b", f"x={file}"], ["1", file]:
        text = shown(*arguments)
        assert "[2J\\u009b\\u007f" in text and text.replace("\n", "").isprintable()
    assert value("x", f"x={file}") == {name: [name]}


def test_a_closed_pipe_is_quiet_and_a_full_one_is_not():
    with subprocess.Popen([RAVEL, "arange(10000000)"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(4) == b"[0, "
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait(20) == 0
    assert subprocess.check_output(f"yes 1 | {RAVEL} | head -1", shell=True, timeout=60) == b"1\n"
    for arguments in ["1"], ["arange(100000)"], [], ["info", "x.npy"], ["help"]:
        with open("/dev/full", "w") as full:
            done = subprocess.run([RAVEL, *arguments], input=b"1\n2\n", stdout=full, stderr=subprocess.PIPE)
        assert done.returncode == 2 and done.stderr.count(b"No space") == 1, arguments


def test_a_write_that_runs_out_of_room():
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert_fails(["arange(100000)", "-o", "x.npy"], "x.npy", "too large", preexec_fn=cap)
    assert os.listdir() == ["x.npy"] and np.load("x.npy").shape == (2, 3)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write(stop):
    Path("x.json").write_text("old")
    with subprocess.Popen([RAVEL, "windows(arange(100000), 50000)", "-o", "x.json"], stderr=subprocess.PIPE) as process:
        while len(os.listdir()) < 3 and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(stop)
        assert process.wait(20) == 2 and b"interrupted" in process.stderr.read()
    assert sorted(os.listdir()) == ["x.json", "x.npy"] and Path("x.json").read_text() == "old"


def test_a_replaced_file_keeps_its_link_and_mode():
    os.chmod("x.npy", 0o640)
    os.symlink("x.npy", "link.npy")
    value("7", "-o", "link.npy")
    assert np.load("x.npy") == 7 and os.path.islink("link.npy") and stat.S_IMODE(os.stat("x.npy").st_mode) == 0o640


def test_a_dangling_link_is_followed():
    os.mkdir("runs")
    os.symlink("runs/latest.npy", "link.npy")
    os.symlink("7.npy", "runs/latest.npy")
    value("7", "-o", "link.npy")
    assert np.load("runs/7.npy") == 7 and os.path.islink("link.npy") and os.path.islink("runs/latest.npy")
    os.symlink("nowhere/a.npy", "lost.npy")
    os.symlink("loop.npy", "loop.npy")
    for path in "lost.npy", "loop.npy":
        assert_fails(["7", "-o", path], path)
        assert os.path.islink(path)


def test_a_replaced_file_keeps_its_access_list_and_gains_none():
    # In the kernel's format: the owner, user 61234, the group, the mask and others.
    entries = [(1, 6, -1), (2, 6, 61234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    attributes = {"system.posix_acl_access": acl, "user.origin": b"camera 2"}
    np.save("plain.npy", 1)
    try:
        for name, content in attributes.items():
            os.setxattr("x.npy", name, content)
        os.setxattr(".", "system.posix_acl_default", acl)
    except OSError:
        pytest.skip("this file system has no access control lists")
    for path in "x.npy", "plain.npy":
        before = os.stat(path).st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}
        value("7", "-o", path)
        assert (os.stat(path).st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}) == before


def test_a_mapped_file_that_shrinks():
    np.save("big.npy", np.ones(10**6))
    os.mkfifo("gate.json")
    with subprocess.Popen([RAVEL, "sum(x) + y", "x=big.npy", "y=gate.json"], stderr=subprocess.PIPE) as process:
        with open("gate.json", "w") as gate:  # opens once big.npy is mapped
            os.truncate("big.npy", 4096)
            gate.write("1")
        assert process.wait(20) == 2 and b"truncated" in process.stderr.read()


def test_slow_loading_shows_progress():
    os.mkfifo("slow.json")
    with Terminal("x", "x=slow.json") as terminal:
        with open("slow.json", "w") as pipe:
            time.sleep(1.1)
            pipe.write("[7]")
        terminal.type("", "slow.json: 0 MB", "i64 [1]\n7")


def test_prompt():
    with Terminal("x=x.npy") as terminal:
        terminal.expect("> ")
        terminal.type("weights = {first: sum(x) + 100}\n", "115.0", "> ")
        terminal.type("wei\t.fi\t + 1\n", "116.0", "> ")
        terminal.type("\33[A + 1\n", "117.0", "> ")
        terminal.type("reduceA\t", "reduceAll", "> reduceA")
        terminal.type("x\t([1,\n", "... ")
        terminal.type("2], add) *\n", "... ")
        terminal.type("111\n", "333", "> ")
        terminal.type("\t'\u00e9' == '\\u00e9' ? 20 + 22 : 0\n", "42", "> ")
        terminal.type("nothing\n", "ravel: ", "> ")
        terminal.type("help topK\n", "topK(x, k", "> ")
        terminal.type("[half typed", "typed")
        terminal.type("\3", "\n> ")
        terminal.type(ENDLESS + "\n", "\n")
        time.sleep(0.1)
        terminal.type("\3", "interrupted", "> ", while_busy=True)
        terminal.type("weights.first * 2\n", "230.0", "> ")
        terminal.type("\4")
        assert terminal.process.wait(20) == 0
    with Terminal() as terminal:
        terminal.expect("> ")
        terminal.type("\33[A", "weights.first * 2")


def test_prompt_on_piped_data():
    with Terminal("-c", f"echo '[20, 22]' | {RAVEL} x=-", program="sh") as terminal:
        terminal.expect("> ")
        terminal.type("sum(x)\n", "42")


def test_prompt_in_a_pipe():
    done = run("x=x.npy", stdin=b"f = a => a + y\n\n# note\ny = [1,\n2]\nnope\nf(size(x))")
    assert (done.returncode, done.stdout) == (2, b"[1, 2]\n[7, 8]\n") and b"nope" in done.stderr
