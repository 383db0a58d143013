"""Write the reference page from the library's function table.

usage: python3 scripts/make_reference.py build/libravel.so > docs/reference.md
"""

import ctypes
import itertools
import re
import sys

INTRODUCTION = """\
# Function reference

<!-- Made from the function table by scripts/make_reference.py. Edit src/ops/*/rows.c or prelude/ instead. -->

Every function of [the language](language.md). `ravel help FUNCTION` prints the same entries. A function such as
`reduceAxis` is `rv_reduce_axis` in C and `ravel.reduce_axis` in Python.

- An argument with a default may be left out, or given as `null`. Any but a `...` argument may be given by name.
- Axes and indices count from 0, and negative ones from the end.
- An *atom* is anything that is not an array of rank 1 or more. The whole value is at *depth* 0 and its items at
  depth 1. A `depth` that is left out means the atoms.
- A fold without `init` starts from the first item. A `pad` that is left out is the array's own zero, or `""`.
"""


class Row(ctypes.Structure):
    _fields_ = [(field, ctypes.c_char_p) for field in ("name", "group", "parameters", "help", "example", "result")]

    def text(self, field: str) -> str:
        return bytes(getattr(self, field)).decode()


def read_groups(library: str) -> dict[str, list[Row]]:
    function_at = ctypes.CDLL(library).rv_function_at
    function_at.restype = ctypes.POINTER(Row)
    groups: dict[str, list[Row]] = {}
    for pointer in itertools.takewhile(bool, map(function_at, itertools.count())):
        groups.setdefault(pointer.contents.text("group"), []).append(pointer.contents)
    return groups


def entry(row: Row) -> str:
    name, help_text = row.text("name"), re.sub(r"([*\[\]<>|~_])", r"\\\1", row.text("help"))
    example = f"```js\n{row.text('example')}\n# => {row.text('result')}\n```"
    return f"### {name}\n\n`{name}({row.text('parameters')})`\n\n{help_text}\n\n{example}\n"


def page(groups: dict[str, list[Row]]) -> str:
    contents = ["| Group | Functions |", "|---|---|"]
    sections = []
    for group, rows in groups.items():
        links = " ".join(f"[`{row.text('name')}`](#{row.text('name').lower()})" for row in rows)
        contents.append(f"| {group} | {links} |")
        sections += [f"## {group}\n", *map(entry, rows)]
    return "\n".join([INTRODUCTION, *contents, "", *sections])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.write(page(read_groups(sys.argv[1])))
