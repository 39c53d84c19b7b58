"""From a function before allocation to each virtual register's tokens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from crossrig_tasks.training.live_ranges.programs.machine_ir import Block, Function, Instruction
from crossrig_tasks.training.live_ranges.programs.records import Token

_BANKS = {"fr": "vector", "vr": "vector", "vk": "mask", "rf": "x87"}
"""By the start of a register class's name. Any other is general."""


@dataclass
class _Stretch:
    span: int = 0
    calls: int = 0
    pressure: int = 0


def tokens_of(function: Function) -> dict[int, list[Token]]:
    banks: dict[str, set[int]] = defaultdict(set)
    bank_of = {number: _BANKS.get(name[:2], "general") for number, name in function.classes.items()}
    for number, bank in bank_of.items():
        banks[bank].add(number)
    uses: dict[int, list[tuple[int, Instruction]]] = defaultdict(list)
    # A block may lie before the register's first token. That stretch then counts as the first's.
    stretches: dict[tuple[int, int], _Stretch] = defaultdict(_Stretch)
    for block, one, live in _live_after(function):
        own, is_call = set(one.virtual), one.opcode.startswith(("CALL", "TLS"))
        pressures = {bank: len(live & members) for bank, members in banks.items()}
        for number in own:
            uses[number].append((block, one))
        for number in live | own:
            stretch = stretches[number, max(len(uses[number]) - 1, 0)]
            stretch.pressure = max(stretch.pressure, pressures[bank_of[number]])
            if number not in own:
                stretch.span += 1
                stretch.calls += is_call
    return {
        number: [
            _token(number, one, block, function.blocks[block], stretches[number, at])
            for at, (block, one) in enumerate(uses[number])
        ]
        for number in sorted(uses)
    }


def _token(number: int, one: Instruction, at: int, block: Block, stretch: _Stretch) -> Token:
    own = [operand for operand in one.operands if operand.register == number]
    return Token(
        opcode=one.opcode,
        reads=any(operand.reads for operand in own),
        writes=any(operand.writes for operand in own),
        hint=one.opcode == "COPY" and len(one.virtual) == 1,
        partial=any(operand.partial for operand in own),
        block=at,
        frequency=block.frequency,
        depth=block.depth,
        **vars(stretch),
    )


def _live_after(function: Function) -> Iterator[tuple[int, Instruction, set[int]]]:
    """Each instruction in order, with its block and the registers that are live after it."""
    entering: dict[int, set[int]] = {number: set() for number in function.blocks}

    def leaving(block: Block) -> set[int]:
        return set().union(*(entering[number] for number in block.successors))

    settled = False
    while not settled:
        settled = True
        for number, block in reversed(function.blocks.items()):
            live = leaving(block)
            for one in reversed(block.instructions):
                _step_back(live, one)
            settled &= live == entering[number]
            entering[number] = live
    for number, block in function.blocks.items():
        live, backwards = leaving(block), []
        for one in reversed(block.instructions):
            backwards.append((number, one, set(live)))
            _step_back(live, one)
        yield from reversed(backwards)


def _step_back(live: set[int], one: Instruction) -> None:
    live.difference_update(operand.register for operand in one.operands if operand.writes)
    live.update(operand.register for operand in one.operands if operand.reads and isinstance(operand.register, int))
