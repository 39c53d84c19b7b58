"""A file of live ranges, as collecting writes it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

SCHEMA = 1


class Token(NamedTuple):
    """One instruction that uses or defines a register."""

    opcode: str
    reads: bool
    writes: bool
    hint: bool
    """It copies to or from a physical register."""
    partial: bool
    block: int
    frequency: float
    depth: int
    span: int
    """Over how many other instructions the register is live, from this token to the next."""
    calls: int
    """How many of those are calls."""
    pressure: int
    """The most registers of its bank that are live at once, there."""


@dataclass
class Range:
    function: str
    register: int
    spilled: bool | None
    """None if that could not be told."""
    tokens: list[Token]


def write_ranges(path: Path, ranges: list[Range]) -> None:
    content = {"schema": SCHEMA, "token": Token._fields, "ranges": list(map(vars, ranges))}
    path.write_text(json.dumps(content, separators=(",", ":")))


def read_ranges(path: Path) -> list[Range]:
    return [
        Range(**found | {"tokens": [Token(*token) for token in found["tokens"]]})
        for found in json.loads(path.read_bytes())["ranges"]
    ]
