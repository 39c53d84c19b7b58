"""Reading LLVM's machine IR, and what llc prints of its loops and block frequencies."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_FUNCTION = re.compile(r"^---\nname: +(.+)\n((?:.*\n)*?)body: .*\n((?:.*\n)*?)\.\.\.$", re.MULTILINE)
_CLASS = re.compile(r"^  - \{ id: (\d+), class: (\w+)", re.MULTILINE)
_SPILL_SLOT = re.compile(r"^  - \{ id: (\d+), name: '', type: spill-slot", re.MULTILINE)
_NUMBERED_LOCATION = re.compile(r"^  (!\d+) = (?:distinct )?!DILocation\(line: (\d+)", re.MULTILINE)
_LOCATION = re.compile(r"debug-location (?:!DILocation\(line: (\d+)|(!\d+))")
_OPERAND = re.compile(r"((?:[a-z-]+ )*)(?:%(\d+)(\.\w+)?|(\$\w+))")
_OPCODE = re.compile(r"\b[A-Z]\w*")
_QUOTED = re.compile(r'"[^"]*"')
_SLOT = re.compile(r"%stack\.(\d+)")

Register = int | str
"""A virtual register's number, or a physical one's name."""


@dataclass(frozen=True)
class Operand:
    register: Register
    reads: bool
    writes: bool
    partial: bool


@dataclass
class Instruction:
    opcode: str
    operands: list[Operand]
    """The registers that it names, but for the physical ones that it only implies."""
    line: int | None
    """The number that mir-debugify gave it. What the allocator inserts has none."""
    slots: list[int]

    @property
    def virtual(self) -> list[int]:
        return [operand.register for operand in self.operands if isinstance(operand.register, int)]


@dataclass
class Block:
    successors: list[int] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    depth: int = 0
    frequency: float = 1.0
    """How often it runs for each call of its function."""


@dataclass
class Function:
    name: str
    classes: dict[int, str]
    spill_slots: set[int]
    blocks: dict[int, Block]
    """In the order of the code."""

    def instructions(self) -> Iterator[tuple[int, Instruction]]:
        """Each with its block's number."""
        return ((number, one) for number, block in self.blocks.items() for one in block.instructions)


def read_functions(text: str) -> list[Function]:
    lines = {name: int(line) for name, line in _NUMBERED_LOCATION.findall(text)}
    return [
        Function(
            name.strip("'\""),
            {int(number): its for number, its in _CLASS.findall(header)},
            set(map(int, _SPILL_SLOT.findall(header))),
            _blocks(body, lines),
        )
        for name, header, body in _FUNCTION.findall(text)
    ]


def add_analyses(functions: list[Function], printed: str) -> None:
    """From `print<machine-loops>,print<machine-block-freq>`, which go through the functions in order."""
    for function, text in zip(functions, printed.split("Machine loop info for machine function")[1:], strict=True):
        for depth, members in re.findall(r"Loop at depth (\d+) containing: (.*)", text):
            for block in (function.blocks[int(number)] for number in re.findall(r"%bb\.(\d+)", members)):
                block.depth = max(block.depth, int(depth))
        for number, frequency in re.findall(r"^ - BB(\d+).*: float = ([^,]+),", text, re.MULTILINE):
            function.blocks[int(number)].frequency = float(frequency)


def _blocks(body: str, lines: dict[str, int]) -> dict[int, Block]:
    blocks: dict[int, Block] = {}
    block = Block()
    for text in filter(None, map(str.strip, body.splitlines())):
        if found := re.match(r"bb\.(\d+)", text):
            block = blocks[int(found[1])] = Block()
        elif text.startswith("successors:"):
            block.successors = list(map(int, re.findall(r"%bb\.(\d+)", text)))
        elif not text.startswith(("liveins:", ";", "}")):
            block.instructions.append(_instruction(text, lines))
    return blocks


def _instruction(text: str, lines: dict[str, int]) -> Instruction:
    text = _QUOTED.sub("", text).partition(" :: ")[0]
    opcode, location = _OPCODE.search(text), _LOCATION.search(text)
    if not opcode:
        raise ValueError(f'"{text}" is not an instruction')
    operands = []
    for found in _OPERAND.finditer(text):
        flags, number, part, physical = found[1].split(), found[2], found[3], found[4]
        if physical and (physical == "$noreg" or {"implicit", "implicit-def"}.intersection(flags)):
            continue
        writes = found.start() < opcode.start() or bool({"def", "implicit-def"}.intersection(flags))
        # To write a part of a register is to keep the rest.
        reads = "undef" not in flags and (not writes or bool(part))
        operands.append(Operand(physical or int(number), reads, writes, bool(part)))
    line = (int(location[1]) if location[1] else lines[location[2]]) if location else None
    return Instruction(opcode[0], operands, line or None, list(map(int, _SLOT.findall(text))))
