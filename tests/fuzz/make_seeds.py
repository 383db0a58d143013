"""Writes each fuzz target's seeds to FOLDER/TARGET/, and its dictionary to FOLDER/TARGET.dict."""

import json
import re
import struct
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CASES = [
    line.split(" ==> ")
    for path in sorted(ROOT.glob("tests/cases/*.txt"))
    for line in path.read_text().splitlines()
    if " ==> " in line
]
# The reference page is made from the function table.
SIGNATURES = re.findall(r"^`(\w+)\((.*)\)`$", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
DTYPES = "bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64".split()
NUMBERS = "-1 255 256 65536 2147483648 4294967296 9007199254740993 9223372036854775807 -9223372036854775808".split()
NUMBERS += "18446744073709551615 18446744073709551616 1e308 5e-324 1e-400 1e400 -0.0 0.5 NaN Infinity".split()


def language():
    seeds = [program.replace("\\n", "\n") for program, _ in CASES]
    # The workloads are programs that plan well, on the variables that they name.
    inputs = "x=F;y=U;xt=T(U);v=F[0];u=U[0];m=F>0;row=U[1];col=F[:,0];"
    seeds += [
        inputs + line for line in (ROOT / "tests/c/workloads.txt").read_text().splitlines() if line[:1] not in "#"
    ]
    for name, parameters in SIGNATURES:
        required = [parameter for parameter in parameters.split(", ") if "=" not in parameter]
        fillers = {"f": "add", "g": "(a, b) => a * b", "dtype": "'i16'", "mask": "F > 0", "b": "T(F)", "shape": "[5]"}
        for array in ("U", "F[0] * 2", "[1, [2, 'a']]"):
            arguments = [fillers.get(p, array if i == 0 or "..." in p else "1") for i, p in enumerate(required)]
            seeds.append(f"{name}({', '.join(arguments)})")
    words = [f"{name}(" for name, _ in SIGNATURES] + [f"'{dtype}'" for dtype in [*DTYPES, "c64", "c128"]] + NUMBERS
    words += [f", {name}=" for _, parameters in SIGNATURES for name in re.findall(r"(\w+)=", parameters)]
    words += "=> ... newaxis null true return const [] {} :: && || ** << U F (a,b)=> x=> zeros([0,3]) ?1:".split()
    words += "if( else for( of while( break continue += -= *= /= @ 0x 0b 1_0 pi x=concat(x, arange(".split()
    return seeds, words


def json_texts():
    seeds = [result for _, result in CASES if not result.startswith("error")]
    seeds += [*NUMBERS, '{"a": "\\ud83d\\ude00\\u00e9\\n", "b": [{}, null]}', "2.2250738585072011e-308"]
    return seeds, [*NUMBERS, "null", "true", "false", "\\u0000", "\\ud800", '"":', "[]", "{}", "[[", "]]"]


def npy():
    seeds = []
    for descr in "|b1 |i1 <u2 >i4 =u8 <f2 >f4 <f8 <c8 >c16 <f16 <U2 >U1 |S3".split():
        width = int(descr[2:]) * (4 if "U" in descr else 1)
        for shape, count in (((), 1), ((0, 3), 0), ((2, 3), 6)):
            header = str({"descr": descr, "fortran_order": ">" in descr, "shape": shape}).encode() + b"\n"
            seeds.append(
                b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + (b"A\0\0\0" * 24)[: count * width]
            )
    seeds.append(b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + bytes(18))
    return seeds, [*NUMBERS, "'descr'", "'shape'", "True", "False", "2L", "1, ", "0, ", "<c8", "|O", "<M8[s]", "[("]


def safetensors():
    seeds = []
    for dtype in [*DTYPES, "f8_e4m3", "f8_e5m2"]:
        width = int(re.sub(r"_.*|\D", "", dtype) or 8) // 8
        members = {
            "__metadata__": {"k": "v"},
            "b": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]},
            "a": {"dtype": dtype.upper(), "shape": [2, 1], "data_offsets": [1, 1 + 2 * width]},
            "e": {"dtype": "F32", "shape": [0, 3], "data_offsets": [1, 1]},
        }
        header = json.dumps(members).encode()
        seeds.append(struct.pack("<Q", len(header)) + header + bytes(range(1 + 2 * width)))
    return seeds, [*NUMBERS, '"dtype"', '"shape"', '"data_offsets"', '"__metadata__"', "\\u0000", "1, ", "0, ", "null"]


def table():
    bodies = ["1|2\n3|4\n", "a|b\n1.5|NA\n|7\n", "0|1\n0.5|2.5\n", "1\n\n2\n", "|2020|2021\nx|1|2\ny|3|4\n"]
    bodies += ['A title\n\n# note\nname|code\n"a ""b""\nc"|007\nd|2020-01-01\n', "a|b\r\n1,5|1.234\r\n|\r\n2,5|3\r\n"]
    seeds = [f"\0{body}".replace("|", separator) for body in bodies for separator in ",;\t "]
    return seeds, [*NUMBERS, "sep=;\n", "\r\n", "n/a", "NA", '""', "# ", "\ufeff", "1,234", "1.234,5", "inf", "\u00a0"]


def sound():
    seeds = []
    for code, channels, width in ((1, 1, 1), (1, 2, 2), (1, 1, 3), (3, 2, 4), (7, 1, 1)):
        block = channels * width
        form = struct.pack("<4sIHHIIHH", b"fmt ", 16, code, channels, 8000, 8000 * block, block, 8 * width)
        body = b"WAVE" + form + b"data" + struct.pack("<I", 24) + bytes(range(24))
        seeds += [b"RIFF" + struct.pack("<I", len(each)) + each for each in (body, body + b"LIST\4\0\0\0INFO")]
    sizes = b"ds64" + struct.pack("<IQQQI", 28, 96, 24, 24, 0)
    seeds.append(b"RF64\xff\xff\xff\xffWAVE" + sizes + form + b"data\xff\xff\xff\xff" + bytes(24))
    seeds.append(b"OggS\0\6" + bytes(20) + b"\1\4abcd")
    seeds.append(b"\xff\xfb\x90\0" + bytes(32) + b"Xing" + struct.pack(">III", 3, 1, 417) + bytes(365))
    return seeds, ["RIFX", "RF64", "data", "fact", "OggS", "ID3", "TAG", "Info", b"\xff\xff\xff\xff", b"\0\xf0\xff\x7f"]


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


folder = Path(sys.argv[1])
makers = {make.__name__: make for make in (language, npy, safetensors, table, sound)} | {"json": json_texts}
for target, make in makers.items():
    seeds, words = make()
    (folder / target).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / target / f"seed-{number}").write_bytes(as_bytes(seed))
    escaped = ["".join(f"\\x{byte:02x}" for byte in word) for word in sorted(set(map(as_bytes, words)))]
    (folder / f"{target}.dict").write_text("".join(f'"{word}"\n' for word in escaped))
