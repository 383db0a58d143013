"""Statements against the same programs in Python, and sharing code, show and the prompt's habits."""

import copy
import json
import pickle
import random
import signal
import subprocess
import sys

import numpy as np
import pytest
import ravel
from command import ROOT, assert_fails, run, value


class Writer:
    """Writes a random function body in both languages. Python copies where Ravel's values would not be shared."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0

    def number(self):
        return self.random.choice(["a", "b", "c", "1", "3", "x[0]", "y[-1]", "r['n']", "r['v'][1]", "get()"])

    def simple(self):
        pick = self.random.choice
        n, m, name = self.number(), self.number(), pick("abc")
        to, source = (pick(["x", "y", "r['v']", "s[0]"]) for _ in range(2))
        words, others = pick(["p", "q", "r['w']"]), pick(["p", "q", "r['w']"])
        to = pick("xy") if to == "s[0]" else to
        return pick(
            [
                (f"{name} = ({n} * 3 + {m}) % 11",) * 2,
                (f"{name} += {n} % 5",) * 2,
                (f"{to}[{n} % 2] += {m} % 7",) * 2,
                ("r['n'] += 1",) * 2,
                ("[a, b] = [b, a]", "a, b = b, a"),
                (f"{to} = {source}", f"{to} = copy({source})"),
                (f"{to} = concat({source}, {n})", f"{to} = {source} + [{n}]"),
                (f"{to} = concat({to}, {source}[-2:])", f"{to} = {to} + {source}[-2:]"),
                (f"if (size({to}) > 2) {{ {to} = {to}[1:] }}", f"{to} = {to}[len({to}) > 2:]"),
                (f"if (size({to}) > 2) {{ {to} = {to}[:-1] }}", f"{to} = {to}[:max(2, len({to}) - 1)]"),
                (f"s = [concat(s[0], {n}), s[1] + 1]", f"s = [s[0] + [{n}], s[1] + 1]"),
                (f"s[0] = concat(s[0], {n})", f"s[0] = s[0] + [{n}]"),
                (f"s = [set(s[0], [0], {n}), s[0][0]]", f"s = [[{n}] + s[0][1:], s[0][0]]"),
                (f"{words} = concat({others}, text({n}))", f"{words} = {others} + [str({n})]"),
                (f"{words} = concat({words}, text({n}))", f"{words} = {words} + [str({n})]"),
                (f"{words}[-1] = text({n})", f"{words}[-1] = str({n})"),
                (f"{words} = {others}[size({others}) > 2 ? 1 : 0:]", f"{words} = {others}[len({others}) > 2:]"),
                (f"{words} = {others}[:max(2, size({others}) - 1)]", f"{words} = {others}[:max(2, len({others}) - 1)]"),
                (f"r[text({n})] = {m}", f"r[str({n})] = {m}"),
                ("old = {r, s}", "old = copy({'r': r, 's': s})"),
            ]
        )

    def block(self, depth, in_loop):
        pairs = [self.statement(depth, in_loop) for _ in range(self.random.randint(1, 4))]
        python = "".join(f"\n {line}" for _, lines in pairs for line in lines.split("\n"))
        return "{\n" + "\n".join(ours for ours, _ in pairs) + "\n}", ":" + python

    def statement(self, depth, in_loop):
        kind = self.random.choice(["simple"] * 4 + ["if", "else", "for", "while", "leave"] * (depth > 0))
        test = f"({self.number()} % 3 == {self.number()} % 2)"
        if kind == "simple":
            return self.simple()
        if kind == "leave":
            word = self.random.choice(["break", "continue"] * 3 * in_loop + [f"return {RESULT}"])
            return f"if {test} {word}", f"if {test}: {word}"
        ours, theirs = self.block(depth - 1, in_loop or kind in ("for", "while"))
        if kind == "for":
            name = self.random.choice("abci")
            items, same = self.random.choice([("arange(4)", "range(4)"), ("x[:3]",) * 2])
            return f"for ({name} of {items}) {ours}", f"for {name} in {same}{theirs}"
        if kind == "while":
            self.loops += 1
            k = f"k{self.loops}"
            return f"{k} = 0\nwhile ({k} < 3) {{ {k} += 1{ours[1:]}", f"{k} = 0\nwhile {k} < 3:\n {k} += 1{theirs[1:]}"
        other, same = self.block(depth - 1, in_loop)
        if kind == "else":
            return f"if {test}\n{ours}\nelse {other}", f"if {test}{theirs}\nelse{same}"
        return f"if {test} {ours}", f"if {test}{theirs}"


RESULT = "{'a': a, 'c': c, 'x': x, 'r': r, 's': s, 'q': q, 'old': old}"
START = {
    "a": 1,
    "b": 2,
    "c": 5,
    "x": [1, 2, 3, 4, 5],
    "y": [6, 7],
    "s": [[1, 2, 3, 4], 0],
    "r": {"n": 0, "v": [8, 9], "w": list("ab")},
    "p": list("abcdefghijklmnopqrst"),
    "q": list("uvwxyz"),
    "old": 0,
}


@pytest.mark.parametrize("group", range(10))
def test_random_programs_agree_with_python(group):
    names = ", ".join(START)
    for seed in range(group * 150, group * 150 + 150):
        ours, theirs = Writer(seed).block(3, False)
        captured = ["1", "b", "y[0]", "r['v'][0]"][seed % 4]
        source = f"({names}) => {{\nget = () => {captured}\nfor (round of [0, 1, 2]) {ours}\nreturn {RESULT}\n}}"
        scope = {"copy": copy.deepcopy}
        body = theirs.replace("\n", "\n ")
        exec(f"def f({names}):\n get = lambda: {captured}\n for round in range(3){body}\n return {RESULT}", scope)
        got = json.loads(ravel.text(ravel.compile(source)(**START)))
        assert got == scope["f"](**copy.deepcopy(START)), source


def test_a_record_that_has_grown_is_like_any_other():
    grow = "t = {}; for (i of arange(11)) t['c' + text(i)] = [i, -i];"
    table = {f"c{i}": [i, -i] for i in range(11)}
    for use in [
        "t",
        "t[::-1]",
        "t * 2",
        "t[1, 2:]",
        "concat(t, t)",
        "concat(t, {z: [1, 2]}, axis=1)",
        "{...t}",
        "T(t)",
    ]:
        program = f"text({use})"
        assert ravel.eval(grow + program) == ravel.eval(program, t=table)
    program = "t.z = x; f = () => t; text(f())"
    assert ravel.eval(grow + program, x=np.arange(2)) == ravel.eval(program, t=table, x=[0, 1])


def test_appending_keeps_the_rules_of_concat():
    grow = "x = cast([1], 'u8'); s = ['a']; for (i of arange(40)) { x = concat(x, 1); s = concat(s, 'b') };"
    assert ravel.eval(grow + "x = concat(x, 0.5); dtype(x)") == "f64"
    for bad, word in [
        ("x = concat(x, 300)", "300"),
        ("x = concat(x, [[1]])", "fit"),
        ("s = concat(s, [['c']])", "fit"),
    ]:
        with pytest.raises((ValueError, OverflowError), match=f"^concat: .*{word}"):
            ravel.eval(grow + bad)


def test_the_prelude_agrees_with_numpy():
    for name, dtype in [("u8", np.uint8), ("f32", np.float32), ("bool", np.bool_)]:
        for n in (0, 1, 7, 300):
            np.testing.assert_array_equal(np.asarray(ravel.eye(n, name)), np.eye(n, dtype=dtype), strict=True)
            np.testing.assert_array_equal(np.asarray(ravel.ones([n, 3], name)), np.ones([n, 3], dtype), strict=True)
            row = np.arange(n).astype(dtype)
            np.testing.assert_array_equal(np.asarray(ravel.full([2, n], row)), np.full([2, n], row), strict=True)


def test_compiling_with_constants():
    weights = np.array([1.0, 2.0])
    layer = ravel.compile("x => x @ w + bias", {"w": weights, "bias": 0.5})
    model = ravel.compile("twice(layer(x))", {"layer": layer, "twice": ravel.compile("x => 2 * x")}, inputs=["x"])
    weights[:] = 0
    assert model(x=[3, 4]).tolist() == pickle.loads(pickle.dumps(model))(x=[3, 4]).tolist() == 23
    with pytest.raises(ValueError, match='unknown name "bais"; did you mean "bias"'):
        ravel.compile("x => x + bais", {"bias": 1})
    with pytest.raises(ValueError, match='unknown name "y"'):
        ravel.compile("x + y", inputs=["x"])


def test_show(capsys):
    assert ravel.eval("show(2, 'two') + 1").tolist() == 3
    assert capsys.readouterr().err == "two: 2\n"
    seen = []
    try:
        ravel.on_show(lambda x, label: seen.append((x.tolist(), label)))
        ravel.eval("for (row of [[1], [2]]) show(row)")
        ravel.on_show(lambda x, label: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ravel.show(1)
    finally:
        ravel.on_show(None)
    assert seen == [([1], None), ([2], None)]
    done = run("show([1, 2], 'x'); f = show('once'); 3")
    assert (done.stdout, done.stderr) == (b"3\n", b'x: [1, 2]\n"once"\n')


def test_ctrl_c_stops_an_endless_loop():
    # A job in the background starts with the signal ignored.
    program = (
        "import ravel, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "ravel.eval('show(0); i = 0; while (true) { i = (i + 1) % 7 }')"
    )
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as child:
        try:
            assert child.stderr.readline() == b"0\n"
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


def test_an_error_lists_its_calls_once_each():
    with pytest.raises(IndexError) as error:
        ravel.eval("get = x => x[9]\ndown = n => n ? down(n - 1) : get([n])\ndown(50)")
    assert str(error.value).splitlines()[4:] == [
        "  in get, called at line 2, column 31",
        "  in down, called at line 2, column 17",
        "  in down, called at line 3, column 1",
    ]


def test_several_scripts_share_a_scope(tmp_path):
    scripts = {"lib.rv": "scale = x => x * k\npick = x => x[5]", "k.rv": "k = n + 1\nk * 2", "f.rv": "n => scale(n)"}
    for name, text in {**scripts, "main.rv": "k += 1\nscale([1, 2])", "bad.rv": "\npick([1])"}.items():
        (tmp_path / name).write_text(text)
    shared = ["-f", "lib.rv", "-f", "k.rv", "n=2", "-f"]
    assert value(*shared, "main.rv", cwd=tmp_path) == [4, 8]
    assert value(*shared, "f.rv", cwd=tmp_path) == 6
    message = run(*shared, "bad.rv", cwd=tmp_path).stderr.decode()
    assert "at line 2, column 14 of lib.rv\n" in message and "in pick, called at line 2, column 1 of bad.rv" in message


def test_values_as_inputs(tmp_path):
    assert value("[n, size, s]", "n=-3", "size=[640,640]", 's="a b"') == [-3, [640, 640], "a b"]
    assert value("dtype(zeros([1], 'f32') * k)", "k=0.5") == "f32"
    (tmp_path / "3").write_text("[7]")
    assert run("n", "n=3", cwd=tmp_path).stdout != b"3\n"
    assert_fails(["x", "x=missing.npy"], "missing.npy")
    assert_fails(["x", "x=[1,"], "expected a value")


def test_the_prompts_habits(tmp_path):
    (tmp_path / "lib.rv").write_text("double = x => x * k\nk = 2")
    entries = [
        "[1, 2]",
        "_ + 1",
        ":save 'a b.npy'",
        ":load lib.rv",
        ":load x='a b.npy' n=3",
        "for (i of arange(n)) {\n x = double(x)\n}",
        ":save both.npz {x, n}",
        ":load both.npz",
        "_.x",
    ]
    done = run(stdin="\n".join(entries).encode(), cwd=tmp_path)
    assert (done.stdout, done.stderr) == (b"[1, 2]\n[2, 3]\n[16, 24]\n", b"")
    done = run(stdin=b":save x.npy\n:load\n:quit\n:load nothing.rv\n1", cwd=tmp_path)
    assert done.stdout == b"1\n" and len(done.stderr.splitlines()) == 4


def test_the_build_makes_rows_from_a_prelude_file(tmp_path):
    (tmp_path / "a.rv").write_text(
        "# group: G\n\n# A helper.\ntwice = x => x * 2\nunused = 1\nquad = x => twice(twice(x))\n\n"
        '# Two lines\n# of "help".\n# example: f([1]); 2\n# result: 2\n# named: axis\n'
        "f = (x, k = [1, 2], axis=null) => {\n  # why\n  y = quad(x)\n\n  return k[1] > 1 ? y + k : '\\\\'\n}\n"
    )
    script = ["cmake", f"-DFOLDER={tmp_path}", "-DOUTPUT=rows.c", "-P", ROOT / "cmake/prelude.cmake"]
    subprocess.run(script, cwd=tmp_path, check=True)
    rows = (tmp_path / "rows.c").read_text()
    _, *info, source = (text.encode().decode("unicode_escape") for text in rows.split('"')[1::2])
    assert info == ["f", "G", "x, k=[1, 2], axis=null", 'Two lines of "help".', "f([1]); 2", "2"]
    assert ravel.compile(source)(1).tolist() == [5, 6] and "unused" not in source
    assert ".positional = 2," in rows
