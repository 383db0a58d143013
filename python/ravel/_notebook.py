"""How a notebook displays an array: as a picture if it is one, or else as a table."""

import struct
import zlib
from collections.abc import Sequence
from typing import Any

from . import _core

_LEAST_SIDE = 16  # bytes in a smaller grid are more likely numbers to be read
_MOST_SIDE = 1024
_PNG_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels
_MOST_ROWS = 20
_MOST_COLUMNS = 16
_MOST_CHARACTERS = 80


def _is_picture(array: _core.Array) -> bool:
    shape = array.shape
    has_channels = len(shape) == 2 or (len(shape) == 3 and shape[2] in _PNG_COLOUR_TYPES)
    return array.dtype == "u8" and has_channels and min(shape[:2]) >= _LEAST_SIDE


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(array: _core.Array) -> bytes | None:
    """A large picture is thinned to every nth pixel, since the notebook's file holds it."""
    if not _is_picture(array):
        return None
    step = -(-max(array.shape[:2]) // _MOST_SIDE)
    picture = array[::step, ::step]
    height, width = picture.shape[:2]
    pixels = picture.tobytes()
    stride = len(pixels) // height
    rows = b"".join(b"\0" + pixels[start : start + stride] for start in range(0, len(pixels), stride))
    header = struct.pack(">IIBBBBB", width, height, 8, _PNG_COLOUR_TYPES[stride // width], 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", zlib.compress(rows)) + _chunk(b"IEND", b"")


def _shown(length: int, most: int) -> Sequence[int | None]:
    return range(length) if length <= most else (*range(most // 2), None, *range(length - most // 2, length))


def _text(value: Any) -> str:
    import html  # seldom needed

    text = str(value)
    text = html.escape(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")
    return text.replace("$", "<span>$</span>")  # between two in one piece of text, a notebook sees a formula


def table(array: _core.Array) -> str | None:
    if len(array.shape) != 2 or 0 in array.shape or _is_picture(array):
        return None
    columns = _shown(array.shape[1], _MOST_COLUMNS)
    lines = ["<tr><th></th>" + "".join(f"<th>{'…' if j is None else j}</th>" for j in columns) + "</tr>"]
    for i in _shown(array.shape[0], _MOST_ROWS):
        cells = ("…" if i is None or j is None else _text(array[i][j]) for j in columns)
        lines.append(
            f"<tr><th>{'…' if i is None else i}</th>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
        )
    caption = f"<caption>{array.dtype} {list(array.shape)}</caption>"
    return f"<table>{caption}<thead>{lines[0]}</thead><tbody>{''.join(lines[1:])}</tbody></table>"
