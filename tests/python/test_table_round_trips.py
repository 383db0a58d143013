"""What Ravel writes as a table it reads back equal, with no option, or it refuses and says what would work."""

import csv
import json
import random
import re
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from command import assert_fails, loaded, run, value

WORDS = ["cat", "dog", "Oslo", "New York", "a1.jpg", "Zoë", "x", "Lee, Cy", "2024-01-02", "Room 101"]
AWKWARD = ["", " ", " x ", "NA", "nan", "-", "None", "#N/A", "true", "False", "inf", "1", "2020", "007", "1.5", "1,5"]
AWKWARD += ["12E34", "=1+1", "-x", "'=y", "''+", "'", '"', '"a" b', "a\r\nb", "\r", "\n", "\t", "a;b", "a|b", "# c"]
AWKWARD += ["#", "#f00", "sep=;", "\ufeffx", "\u00a0", "Total", "1 2", "Unnamed: 0", "v.1", "unknown", "<5"]
NUMBERS = [
    [0, 1, 2],
    [2019, 2020, 400, -7, 2**63 - 1],
    [0.0, 1.0, 0.5, 1.234, -2.5e-300, 1e22, nan, inf],
    [nan],
    [True, False],
]


def text(rng):
    if rng.random() < 0.2:
        return "".join(rng.choices("a1 ,;\t\n\r\"'#=-.", k=rng.randrange(5)))
    return rng.choice(rng.choice([WORDS, AWKWARD]))


def column(rng, height):
    pool = rng.choice(NUMBERS) if rng.random() < 0.5 else [text(rng) for _ in range(rng.randint(1, 4))]
    return rng.choices(pool, k=height)


def table(rng):
    height, width = rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 9, 1200]), rng.randint(1, 4)
    kind = rng.random()
    if kind < 0.6:
        return {text(rng): column(rng, height) for _ in range(width)}
    if kind < 0.75:
        return column(rng, height)
    pool = rng.choice(NUMBERS)
    columns = [column(rng, height) if kind < 0.9 else rng.choices(pool, k=height) for _ in range(width)]
    return [list(row) for row in zip(*columns)]


def same(got, want):
    if isinstance(want, dict):
        return isinstance(got, dict) and list(got) == list(want) and same(list(got.values()), list(want.values()))
    if isinstance(want, list):
        return isinstance(got, list) and len(got) == len(want) and all(map(same, got, want))
    if isinstance(want, str) and not isinstance(got, str):
        return want.isdigit() and want == str(got)
    return isinstance(got, bool) == isinstance(want, bool) and (got == want or (got != got and want != want))


def write(want, path):
    return run("x", "x=-", "-o", path, stdin=json.dumps(want).encode())


@pytest.mark.parametrize("seed, name", [(0, "t.csv"), (1, "t.csv"), (2, "t.tsv"), (3, "t.txt")])
def test_any_table_comes_back_or_is_refused(seed, name, tmp_path):
    rng, path, written = random.Random(seed), tmp_path / name, 0
    for _ in range(150):
        want = value("x", "x=-", stdin=json.dumps(table(rng)).encode())
        done = write(want, path)
        if done.returncode != 0:
            assert done.returncode == 2 and b".json" in done.stderr, want
            continue
        written += 1
        assert same(loaded(path), want), want
        if name != "t.txt":
            with path.open(newline="", encoding="utf-8") as file:
                cells = [cell for row in csv.reader(file, delimiter="\t" if name == "t.tsv" else ",") for cell in row]
            assert not [cell for cell in cells if re.match(r"[=@\t\r]|[+-](?![\d.e+-]+$|Infinity$)", cell)], want
    assert written > 75


@pytest.mark.parametrize(
    "want, content",
    [
        ({"400": [1.5], "500": [0.5]}, '"400","500"\n1.5,0.5\n'),
        ({"flow rate": [1.5, nan], "ok": [True, False]}, "flow rate,ok\n1.5,true\nNaN,false\n"),
        ({"note": ["a", "", "b"]}, 'note\n"a"\n""\n"b"\n'),
        ({"text": ["a, b"]}, 'text\n"a, b"\n'),
        ({"a": ["x", ""], "b": ["y", ""]}, 'a,b\n"x","y"\n"",""\n'),
        ({"n": [1, 2], "s": ["NA", ""], "t": ["true", "true"]}, 'n,s,t\n1,"NA","true"\n2,"","true"\n'),
        ({"f": ["=1+1", "'=y"], "n": [1, 2]}, "f,n\n'=1+1,1\n''=y,2\n"),
        ({"k": ["a", "b", "Total"], "n": [1, 2, 3]}, 'k,n\na,1\nb,2\n"Total",3\n'),
        ({"a": [], "b": []}, "a,b\n"),
        ([[0, 1, 2], [3, 4, 5]], "0,1,2\n3,4,5\n"),
        ([[0, 1, 2], [2, 0, 1]], "+0,+1,+2\n2,0,1\n"),
        ([["a", 1], ["b", 2]], "a,1\nb,2\n"),
    ],
)
def test_ordinary_tables_are_written(want, content, tmp_path):
    assert write(want, path := tmp_path / "t.csv").returncode == 0
    assert path.read_text() == content
    assert json.dumps(loaded(path)) == json.dumps(want)
    if isinstance(want, dict):
        assert list(pd.read_csv(path)) == list(want)


def test_labels_are_written_as_lines(tmp_path):
    labels = ["cat", "traffic light", "tench, Tinca tinca", "None"]
    assert write(labels, path := tmp_path / "labels.txt").returncode == 0
    assert path.read_text().splitlines() == loaded(path) == labels


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u8", "?"])
def test_numbers_come_back_exactly(dtype, tmp_path):
    np.save(tmp_path / "x.npy", x := (np.random.default_rng(5).random((20, 3)) * 100).astype(dtype))
    value("convert", tmp_path / "x.npy", path := tmp_path / "x.csv")
    assert json.dumps(loaded(path)) == json.dumps(x.tolist())


@pytest.mark.parametrize(
    "program, advice",
    [
        ("['cat', 'dog']", ".txt"),
        ("5", "list"),
        ("{mean: 5}", "list"),
        ("[[1], [2]]", "x[:, 0]"),
        ("zeros([0, 3])", ".npy"),
        ("{a: [1, null]}", "NaN"),
        ("{a: [1, 'x']}", "all strings"),
        ("{a: ['1', 'NA']}", ".json"),
        ("{version: ['1.1', '1.10']}", ".json"),
        ("{'': [1]}", "name"),
    ],
)
def test_what_would_not_come_back_is_refused(program, advice, tmp_path):
    assert_fails([program, "-o", tmp_path / "t.csv"], advice)
    assert not list(tmp_path.iterdir())
