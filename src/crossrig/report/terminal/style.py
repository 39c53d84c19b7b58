"""Colour and columns."""

import os
import re
from collections.abc import Sequence
from typing import TextIO

_CONTROL = re.compile(r"(\x1b\[[0-9;]*[mK])|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
"""Its group is what compilers print to colour a message."""
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Style:
    """`style("red", text)` has colour on a terminal. The names are bold, dim, red, green, yellow, cyan."""

    def __init__(self, stream: TextIO) -> None:
        self._coloured = is_interactive(stream) and not os.environ.get("NO_COLOR")

    def __call__(self, name: str, text: str) -> str:
        text = escape_controls(text)
        return f"\x1b[{_CODES[name]}m{text}\x1b[0m" if self._coloured and text else text


def align_columns(rows: Sequence[Sequence[str]], *, left: int | None = None) -> list[str]:
    """Align the first `left` columns, or all, to the left and the others to the right.

    In a row that is shorter than the longest, the last cell runs on to the end of the line.
    """
    rows = [list(map(escape_controls, row)) for row in rows]
    count = max(map(len, rows), default=0)
    aligned = [row if len(row) == count else row[:-1] for row in rows]
    widths = [max(len(row[at]) for row in aligned if at < len(row)) for at in range(count)]
    lines = []
    for row, cells in zip(rows, aligned, strict=True):
        padded = [
            cell.ljust(widths[at]) if left is None or at < left else cell.rjust(widths[at])
            for at, cell in enumerate(cells)
        ]
        lines.append("  ".join([*padded, *row[len(cells) :]]).rstrip())
    return lines


def printable(text: str) -> str:
    """Text from a file, without the characters that would command a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def escape_controls(text: str, *, keep_colours: bool = False) -> str:
    """As `printable`, for text of several lines: tabs and line breaks stay."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda found: found[0] if keep_colours and found[1] else "?" + found[0][1:], text)
