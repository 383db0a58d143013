"""Text tables as people save them, and as pandas and NumPy read and write them."""

import json
from importlib.util import find_spec
from math import inf, nan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import ROOT, assert_fails, loaded, value

RECORD = {"name": ["Zoë", "Al", "Bo"], "flow rate": [1234.5, -0.25, 3.0], "n": [1, 20, -3]}
CLEAN = "name,flow rate,n\nZoë,1234.5,1\nAl,-0.25,20\nBo,3,-3\n"
MATRIX = [[1.5, 2.0, -3.0], [4.0, 0.25, 6.0]]
BARE = "1.5,2,-3\n4,0.25,6\n"

FORMS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.strip,
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\r\n' for line in text.splitlines()),
    "spaces": lambda text: text.replace(",", " , ").replace("\n", " \n "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "blank rows": lambda text: ",,\n" + text.replace("\n", "\n,,\n"),
    "title": lambda text: "Flow report\n" + text,
    "padded title": lambda text: "Flow report,,\n,,\n" + text,
    "titles": lambda text: "Report\nBy Al\nDraft\nOf today\n\n" + text,
    "remarks": lambda text: '# a, b, "c\n#x\n' + text + "# the end\n",
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "no-break spaces": lambda text: text.replace("5,", "5\u00a0,"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "title and decimal commas": lambda text: "Report, draft\n" + text.replace(",", ";").replace(".", ","),
    "thousands": lambda text: text.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "declared separator": lambda text: "sep=|\n" + text.replace(",", "|"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "minus signs": lambda text: text.replace("-", "\u2212"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="t.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def assert_exactly(got, want):
    """As text, so that 1 is not 1.0, and NaN is NaN."""
    assert json.dumps(got) == json.dumps(want)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_values(form, saved):
    assert_exactly(loaded(saved(FORMS[form](CLEAN))), RECORD)
    bare = saved(FORMS[form](BARE))
    if form in ("title", "title and decimal commas"):  # Only a header below it shows that a line is a title.
        assert_fails(["x", f"x={bare}"], "line 1", "--skip 1")
        assert_exactly(loaded(bare, "--skip", 1), MATRIX)
    else:
        assert_exactly(loaded(bare), MATRIX)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_long_table(form, saved):
    """Past its first rows, a table is read by a faster path."""
    rng, rows = np.random.default_rng(4), 1500
    want = {
        "n": rng.integers(-99, 99, rows).tolist(),
        "name": rng.choice(["x y", "", "7", "Zoë"], rows).tolist(),
        "late": [7] * (rows - 1) + [0.5],
        "three": (rng.integers(100, 999, rows) + 0.125).tolist(),
        "gaps": np.where(rng.random(rows) < 0.3, nan, rng.integers(0, 900, rows) / 4).tolist(),
    }
    lines = [",".join(str(cell).replace("nan", "") for cell in row) for row in [want, *zip(*want.values())]]
    text = "".join(line + "\n" for line in lines)
    want["late"] = list(map(float, want["late"]))
    assert_exactly(loaded(saved(FORMS[form](text))), want)


@pytest.mark.parametrize(
    "text, want",
    [
        ("1\n2\n", [1, 2]),
        ("1,2,3", [[1, 2, 3]]),
        ("0,1\n2,3\n", [[0, 1], [2, 3]]),
        ("\n1\n\n3\n\n", [1.0, nan, 3.0]),
        ('v\n1\n""\n', {"v": [1.0, nan]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b\n1,NA\n,n/a\nNaN,-inf\n", {"a": [1.0, nan, nan], "b": [nan, nan, -inf]}),
        ("a,b\n9007199254740993,18446744073709551615\n-1,1\n", {"a": [2**53 + 1, -1], "b": [2**64 - 1, 1]}),
        ("a,b\n9007199254740993,1\n0.5,99999999999999999999\n", {"a": [str(2**53 + 1), "0.5"], "b": ["1", "9" * 20]}),
        ("9007199254740993,0.5\n1,2.5\n", [[2**53 + 1, 0.5], [1.0, 2.5]]),
        ("zip,day\n123,2024-01-02\n007,31.01.2024\n", {"zip": ["123", "007"], "day": ["2024-01-02", "31.01.2024"]}),
        ("2024-01-02,1\n2024-01-03,2\n", [["2024-01-02", 1], ["2024-01-03", 2]]),
        ('a,b\n"x, ""y""\r\nz",1\n', {"a": ['x, "y"\r\nz'], "b": [1]}),
        ("a,b\n5'2\",1\n", {"a": ["5'2\""], "b": [1]}),
        ("id,tags\n1,a;b\n2,c;d\n", {"id": [1, 2], "tags": ["a;b", "c;d"]}),
        ("city\nApt 4\nRoom 101\n", {"city": ["Apt 4", "Room 101"]}),
        ("tag,text\n" + "ham,See you\n" * 10, {"tag": ["ham"] * 10, "text": ["See you"] * 10}),
        ("site,2020Q1\nLima,5\n", {"site": ["Lima"], "2020Q1": [5]}),
        ("site,n,missing\nLima,5,0\n", {"site": ["Lima"], "n": [5], "missing": [0]}),
        ("#,colour\n1,#fff\n", {"#": [1], "colour": ["#fff"]}),
        ("colour,n\n#fff,1\n#000,2\n", {"colour": ["#fff", "#000"], "n": [1, 2]}),
        ("a,b,\n1,d,e\n", {"a": [1], "b": ["d"], "Unnamed: 2": ["e"]}),
        ("Sales, by year\n\nk,v,w\na,1,2\n", {"k": ["a"], "v": [1], "w": [2]}),
        ("name,city\nAnn,Oslo\nBo,Lima\n", {"name": ["Ann", "Bo"], "city": ["Oslo", "Lima"]}),
        ("File,Label\na1.jpg,cat\na2.jpg,dog\n", {"File": ["a1.jpg", "a2.jpg"], "Label": ["cat", "dog"]}),
        ("Day\n2024-01-02\n2024-01-03\n", {"Day": ["2024-01-02", "2024-01-03"]}),
        ("word,n\nthe,5\nword,3\n", {"word": ["the", "word"], "n": [5, 3]}),
        ("v\n1\n2\nabout 3\n", {"v": ["1", "2", "about 3"]}),
        (
            "Land,2001,2002,2003,2004,2005\nPeru,1,2,,4,5\n",
            {"Land": ["Peru"], "2001": [1], "2002": [2], "2003": [nan], "2004": [4], "2005": [5]},
        ),
        (",Name\n0,Ann\n1,Bo\n", {"Unnamed: 0": [0, 1], "Name": ["Ann", "Bo"]}),
        ("#one\n#two\n1\n2\n", [1, 2]),
        ("a1.jpg,0\na2.jpg,1\n", [["a1.jpg", 0], ["a2.jpg", 1]]),
        ("5.1,3.5,cat\n4.9,3,dog\n", [[5.1, 3.5, "cat"], [4.9, 3.0, "dog"]]),
        ("0,0,0\n0.5,1.5,2.5\n", [[0.0, 0.0, 0.0], [0.5, 1.5, 2.5]]),
        ("0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
        ("02134\n10001\n", ["02134", "10001"]),
        ("#f00,1\n#0f0,2\n", [["#f00", 1], ["#0f0", 2]]),
        ("#chrom\tstart\nx\t5\n", {"#chrom": ["x"], "start": [5]}),
        ('"400","500"\n1,2\n', {"400": [1], "500": [2]}),
        ('""\n1.5\n', [nan, 1.5]),
        ("v\n1\n-\n?\nNULL\nnull\nNone\n#DIV/0!\n#NAME?\n#WERT!\nErr:502\n", {"v": [1.0] + [nan] * 9}),
        ("n,a,b\n1,None,-\n2,Some,?\n", {"n": [1, 2], "a": ["None", "Some"], "b": ["-", "?"]}),
        ("ok,maybe\nTrue,true\nFALSE,\n", {"ok": [True, False], "maybe": ["true", ""]}),
        ("true,false\nfalse,false\n", [[True, False], [False, False]]),
        ("1,true\n2,false\n", [[1, True], [2, False]]),
        (
            "a,b,c\n73E590003,2310009E13,1E5\n1e999,1,2E-3\n",
            {"a": ["73E590003", "1e999"], "b": ["2310009E13", "1"], "c": [1e5, 2e-3]},
        ),
        ("n,id\n" + "1,1.5\n" * 50 + "1,12E34\n1,2\n", {"n": [1] * 52, "id": ["1.5"] * 50 + ["12E34", "2"]}),
        ('"a" "b"\n"x" 1 "p q"\n"y" 2 "r"\n', {"Unnamed: 0": ["x", "y"], "a": [1, 2], "b": ["p q", "r"]}),
        ('"v"\n"1",0.5\n"2",1.5\n', {"Unnamed: 0": [1, 2], "v": [0.5, 1.5]}),
        ("a\tb\nx\t1\t2\ny\t3\t4\n", {"Unnamed: 0": ["x", "y"], "a": [1, 3], "b": [2, 4]}),
        ("k,v\nmean,1\nmax,2\nsum,7\n", {"k": ["mean", "max", "sum"], "v": [1, 2, 7]}),
        ("a\tb\n" + "1,5\t1.234\n" * 1200 + "x\t1.234\n", {"a": ["1,5"] * 1200 + ["x"], "b": [1.234] * 1201}),
        ("Depths\n\nv\n1\n2\n", {"v": [1, 2]}),
        (",0,1\n0,0.5,1.5\n", {"Unnamed: 0": [0], "0": [0.5], "1": [1.5]}),
        ('a,b\n"1,234.5","1,200"\n', {"a": [1234.5], "b": [1200]}),
        ("a;b\n1,234;2\n", {"a": [1.234], "b": [2]}),
        ("  x   y\n  1 2.5\n 10 3.5\n", {"x": [1, 10], "y": [2.5, 3.5]}),
        ("v\n" + "1\n" * 2000 + "x\n", {"v": ["1"] * 2000 + ["x"]}),
    ],
    ids=lambda argument: repr(argument[:24]) if isinstance(argument, str) else "",
)
def test_columns_and_headers(text, want, saved):
    assert_exactly(loaded(saved(text)), want)


@pytest.mark.parametrize(
    "text, line, readings",
    [
        ("0,1\n0.5,2\n", 1, {"--header": {"0": [0.5], "1": [2]}, "--no-header": [[0, 1], [0.5, 2]]}),
        ("land,2019,2020\nx,1,2\n", 1, {"--header": {"land": ["x"], "2019": [1], "2020": [2]}}),
        ("0,1\nx,y\n", 1, {"--header": {"0": ["x"], "1": ["y"]}}),
        ("2019,2020\n0.5,2\n", 1, {"--header": {"2019": [0.5], "2020": [2]}}),
        ("tags\na;b\nc;d\n", 1, {"--separator=tab": {"tags": ["a;b", "c;d"]}}),
        ("v\n1 500\n2 100\n", 1, {"--separator=tab": {"v": ["1 500", "2 100"]}}),
        (
            "0,1,2,label\n0.5,0.25,0.75,cat\n1.5,0.5,0.25,dog\n",
            1,
            {"--header": {"0": [0.5, 1.5], "1": [0.25, 0.5], "2": [0.75, 0.25], "label": ["cat", "dog"]}},
        ),
        ("site,2020\nOslo,1.5\n", 1, {"--header": {"site": ["Oslo"], "2020": [1.5]}}),
        ("Gene,0,6,12\nFos,5,1,9\n", 1, {"--header": {"Gene": ["Fos"], "0": [5], "6": [1], "12": [9]}}),
        ("0,1,2\n7,3,8\n", 1, {"--header": {"0": [7], "1": [3], "2": [8]}}),
        ("400.5,401.5\n0.1,0.2\n", 1, {"--header": {"400.5": [0.1], "401.5": [0.2]}}),
        ("cat\ndog\n", 1, {"--header": {"cat": ["dog"]}, "--no-header": ["cat", "dog"]}),
        ("a1.jpg,cat\na2.jpg,dog\n", 1, {"--no-header": [["a1.jpg", "cat"], ["a2.jpg", "dog"]]}),
        ("apple\nBanana\nCherry\n", 1, {"--no-header": ["apple", "Banana", "Cherry"]}),
        ("other\n" + "New York\n" * 20, 1, {"--header": {"other": ["New York"] * 20}}),
        ("fig,red\nLime,green\nPlum,blue\n", 1, {"--header": {"fig": ["Lime", "Plum"], "red": ["green", "blue"]}}),
        ("Oslo,unknown\nLima,5\n", 1, {"--no-header": [["Oslo", "unknown"], ["Lima", "5"]]}),
        ("Oslo,<5\nLima,7\n", 1, {"--header": {"Oslo": ["Lima"], "<5": [7]}}),
        ("cat,NA\ndog,3\n", 1, {"--no-header": [["cat", nan], ["dog", 3]]}),
        ("al,\nbo,2\n", 1, {"--header": {"al": ["bo"], "Unnamed: 1": [2]}, "--no-header": [["al", nan], ["bo", 2]]}),
        (
            "Temp (C)\n21,5\n22,25\n",
            1,
            {"--decimal=comma": {"Temp (C)": [21.5, 22.25]}, "--skip=1": [[21, 5], [22, 25]]},
        ),
        ("full name\nLee, Cy\nWu, Al\n", 1, {"--separator=tab": {"full name": ["Lee, Cy", "Wu, Al"]}}),
        ("a,b\nr,1,2\ns,3,4\n", 1, {"--row-names": {"Unnamed: 0": ["r", "s"], "a": [1, 3], "b": [2, 4]}}),
        ("Sales, by year\n\nk,v\na,1\nb,2\n", 3, {"--skip=2": {"k": ["a", "b"], "v": [1, 2]}}),
        ("room no\nRoom 1\nRoom 2\n", 1, {"--separator=tab": {"room no": ["Room 1", "Room 2"]}}),
        ("a,b\n1.5,2.5\n,\n3.5,4.5\n", 3, {"--keep-empty-rows": {"a": [1.5, nan, 3.5], "b": [2.5, nan, 4.5]}}),
        (",\n1.5,2.5\n", 1, {"--keep-empty-rows": [[nan, nan], [1.5, 2.5]], "--skip-empty-rows": [[1.5, 2.5]]}),
        ("v\n\n1\n", 2, {"--keep-empty-rows": {"v": [nan, 1]}, "--skip-empty-rows": {"v": [1]}}),
        (
            "k,v\n1,2\n2,3\nTotal,5\n,\n",
            4,
            {"--skip-totals": {"k": [1, 2], "v": [2, 3]}, "--keep-totals": {"k": ["1", "2", "Total"], "v": [2, 3, 5]}},
        ),
        ("a,b\n-,-\n1,2\n", 2, {"--header": {"a": [nan, 1], "b": [nan, 2]}}),
        ("oops,7\n1,2\n", 1, {"--no-header": [["oops", 7], ["1", 2]]}),
        ("a,b\nm,s\n1,2\n3,4\n", 2, {"--header": {"a": ["m", "1", "3"], "b": ["s", "2", "4"]}}),
        ('a\n"1,234"\n', 2, {"--decimal=comma": {"a": [1.234]}, "--decimal=point": {"a": [1234]}}),
        ("a;b\n1;1.234\n", 2, {"--decimal=comma": {"a": [1], "b": [1234]}}),
        ("a;b\n1.5;1\n2;2,5\n", 3, {"--decimal=point": {"a": [1.5, 2], "b": ["1", "2,5"]}}),
        ("v\n1,5\n2,5\n", 1, {"--decimal=comma": {"v": [1.5, 2.5]}}),
        ("1.5,\n,\n2.5,3.5\n", 2, {"--skip-empty-rows": [[1.5, nan], [2.5, 3.5]]}),
        ("1.5,\n,\n2.5,3.5\n", 2, {"--keep-empty-rows": [[1.5, nan], [nan, nan], [2.5, 3.5]]}),
    ],
)
def test_an_ambiguous_table_names_the_line_and_the_way_out(text, line, readings, saved):
    path = saved(text)
    assert_fails(["x", f"x={path}"], "t.csv", f"line {line}", *(option.replace("=", " ") for option in readings))
    for option, want in readings.items():
        np.testing.assert_equal(loaded(path, option), want)


@pytest.mark.parametrize(
    "text, words",
    [
        ("a,b\n1,2\n3\n4,5\n", ["line 3", "1 cell"]),
        ("1,2\n3,4\n5,6,7\n", ["line 3", "3 cells"]),
        ("1\n2,3,4\n5,6,7\n", ["line 1"]),
        ("a,b\nr,1,2\ns,3,4\n", ["line 1", "2 cells"]),
        ('a,b\n1,2\n3,"x\n4,y\n', ["line 3", "quote"]),
        ('a,b\n"x"y,1\n"z",2\n', ["line 2", "quote"]),
        ("1,2,3\n4,5\n", ["line 1 has 3", "line 2 has 2"]),
        ("k,n\na,1\n# of cats,2\n", ["line 3", "#", "quote"]),
        ("k,n\n# of cats,2\na,1\n", ["line 2", "#", "quote"]),
        ("k,v\nal,1\nbo,2\n\na,b,c\n1,2,3\n4,5,6\n7,8,9\n", ["line 1", "--skip 4"]),
        ("a,b\n1,2\na,b\n3,4\n", ["line 1", "--header"]),
        ("\n\n", ["empty"]),
    ],
)
def test_a_malformed_table(text, words, saved):
    assert_fails(["x", f"x={saved(text)}"], "t.csv", *words)


@pytest.mark.parametrize("header", ["v,v,v", "a,a,a.1", ",Unnamed: 0,v", "a.1,a,a"])
def test_repeated_names_are_numbered_as_by_pandas(header, saved):
    path = saved(header + "\n1,2,3\n")
    assert_exactly(loaded(path), pd.read_csv(path).to_dict("list"))


@pytest.mark.parametrize(
    "lines",
    [
        ["tench", "goldfish", "shark"],
        ["background"],
        ["person", "traffic light", "", "N/A", "None", "class 5"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus", "cock", "shark, man-eater, white shark"],
        ["0 person", "1 traffic light", "2 car"],
        ["# a", "#", "##ing", '"', ",", ";", "'-", "7", "x", '"', "1,000"],
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_txt_file_of_words_is_its_lines(lines, newline, saved):
    assert loaded(saved(newline.join([*lines, "", ""]), "labels.txt")) == lines


def test_a_txt_file_may_be_a_table(saved):
    assert loaded(saved("v\n1\n2\n", "t.txt")) == {"v": [1, 2]}
    assert loaded(saved("a.jpg 3\nb.jpg 1\n", "t.txt")) == [["a.jpg", 3], ["b.jpg", 1]]
    assert loaded(saved("Report\nk v w\na 1 2\nb 3 4\n", "t.txt")) == {"k": ["a", "b"], "v": [1, 3], "w": [2, 4]}
    assert loaded(saved("name\ncat\n", "t.txt"), "--header") == {"name": ["cat"]}
    for separator in ",;\t":
        assert loaded(saved(CLEAN.replace(",", separator), "t.txt")) == RECORD


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_line_end_is_no_declared_separator(newline, saved):
    assert loaded(saved(newline.join(["sep=", "", "1", "2"])), "--skip-empty-rows") == {"sep=": [1, 2]}


def test_a_tsv_file_with_other_separators(saved):
    assert loaded(saved(CLEAN, "t.tsv")) == loaded(saved(CLEAN.replace(",", ";"), "t.tsv")) == RECORD
    assert loaded(saved("1,5\n2,25\n", "t.tsv")) == [1.5, 2.25]
    assert loaded(saved("who\nLee, A\nWu, 2\n", "t.tsv")) == {"who": ["Lee, A", "Wu, 2"]}
    assert loaded(saved("a:b\n1:2\n", "t.tsv"), "--separator", ":") == {"a": [1], "b": [2]}


@pytest.mark.parametrize("order", ["le", "be"])
def test_utf_16_needs_no_byte_order_mark(order, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n", f"utf-16{order}")
    assert loaded(tmp_path / "t.csv", "--encoding", "utf-16") == {"a": [1], "b": [2]}


@pytest.mark.parametrize("encoding, line", [("cp1252", 2), ("utf-16", 1), ("utf-16le", 1)])
def test_other_encodings_are_named(encoding, line, saved):
    path = saved(CLEAN, encoding=encoding)
    assert_fails(["x", f"x={path}"], f"line {line}", "--encoding")
    assert loaded(path, "--encoding", encoding) == RECORD


@pytest.mark.parametrize("options", [{}, {"header": "a b c", "footer": "end"}, {"delimiter": ","}, {"fmt": "%30.17g"}])
def test_savetxt(options, tmp_path):
    np.savetxt(tmp_path / "x.txt", x := np.random.default_rng(1).normal(size=(50, 3)), **options)
    assert loaded(tmp_path / "x.txt") == x.tolist()


@pytest.mark.parametrize("name, separator", [("t.csv", ","), ("t.tsv", "\t")])
def test_pandas_in_both_directions(name, separator, tmp_path):
    rng, rows = np.random.default_rng(2), 30000
    frame = pd.DataFrame(
        {
            "i": rng.integers(-(2**63), 2**63, rows),
            "f, g": np.where(rng.random(rows) < 0.1, nan, rng.normal(size=rows) * 10.0 ** rng.integers(-30, 30, rows)),
            "s": rng.choice(["é€", "a,b", 'say "hi"', "two\nlines", "tab\there", "# no"], rows),
        }
    )
    frame.to_csv(path := tmp_path / name, sep=separator, index=False)
    value("convert", path, path)
    assert_exactly(loaded(path), frame.to_dict("list"))
    pd.testing.assert_frame_equal(pd.read_csv(path, sep=separator), frame)


def test_a_table_of_numbers_is_a_matrix(saved, tmp_path):
    path = saved("a,b\n1,2.5\n3,4\n")
    assert value("sum(t, axis=1)", f"t={path}") == [3.5, 7]
    value("convert", path, tmp_path / "t.npy")
    assert np.load(tmp_path / "t.npy").tolist() == [[1, 2.5], [3, 4]]


def test_written_text_is_no_formula(tmp_path):
    value("{'=a': ['=1+1', '+x', '-y', '@z', 'ok'], n: [-1, 2, 3, 4, 5]}", "-o", path := tmp_path / "t.csv")
    assert path.read_text() == "'=a,n\n'=1+1,-1\n'+x,2\n'-y,3\n'@z,4\nok,5\n"


def test_co2_example():
    path = Path(find_spec("statsmodels").origin).parent / "datasets" / "co2" / "co2.csv"
    frame = pd.read_csv(path)
    assert value("sum(isNaN(t.co2))", f"t={path}") == frame.co2.isna().sum() == 59
    got = value("-f", ROOT / "examples" / "co2.rv", f"t={path}")
    assert got["date"] == frame.date[51:].tolist()
    np.testing.assert_allclose(got["co2"], frame.co2.ffill().rolling(52).mean()[51:], rtol=1e-10)
