"""Writes ravel/__init__.pyi from the function table. The build runs it: make_stubs.py OUTPUT"""

import sys
from pathlib import Path

from ravel._table import Row, rows

HEAD = '''"""Types of the package, made from the function table."""

from typing import Any

from ._array import Array as Array
from ._arrow import to_arrow as to_arrow
from ._buffer import Buffer as Buffer
from ._core import asarray as asarray
from ._core import eval as eval
from ._function import Function as Function
from ._function import compile as compile
from ._fuse import fuse as fuse
from ._hook import on_show as on_show

__version__: str
'''


def stub(row: Row) -> str:
    signature = row.signature()
    parameters = [parameter.replace(annotation=object) for parameter in signature.parameters.values()]
    return f"\ndef {row.python_name}{signature.replace(parameters=parameters)} -> Any:\n    {row.docstring()!r}\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(HEAD + "".join(map(stub, rows())), encoding="utf-8")
