"""Which registers the allocator spilled, from a function before and after it.

A release build of LLVM does not say. But each spill slot belongs to one register, which has vanished, and each access
to a slot narrows down which that can be.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from crossrig_tasks.training.live_ranges.programs.machine_ir import Function, Instruction, Register


class Spills(NamedTuple):
    spilled: set[int]
    doubtful: set[int]
    """Those that may own a slot whose owner could not be told."""


def find_spills(before: Function, after: Function) -> Spills:
    earlier = {one.line: one for _, one in before.instructions()}
    origins = _origins(before, after, earlier)
    vanished = {number for _, one in before.instructions() for number in one.virtual}
    vanished -= {number for _, one in after.instructions() for number in one.virtual}
    copied = _vanished_copies(before, after)
    owners = dict.fromkeys(after.spill_slots, vanished)
    for block, access in after.instructions():
        for slot in after.spill_slots.intersection(access.slots):
            if access.line:  # The slot has taken an operand's place.
                suspects: set[Register] = set(earlier[access.line].virtual)
                suspects = suspects - {origins.get(number) for number in access.virtual} or suspects
            else:
                moved = {origins.get(operand.register, operand.register) for operand in access.operands}
                suspects = moved.union(*(copied[block, register] for register in moved))
            owners[slot] = {number for number in suspects if number in owners[slot]} or owners[slot]
    return _settle(list(owners.values()))


def _origins(before: Function, after: Function, earlier: dict[int | None, Instruction]) -> dict[Register, int]:
    """For each register, the one that it was split from, or itself."""
    origins: dict[Register, int] = {number: number for number in before.classes}
    siblings: dict[int, list[int]] = defaultdict(list)
    for _, one in after.instructions():
        if one.line and (same := earlier[one.line]).opcode == one.opcode and len(same.virtual) == len(one.virtual):
            for new, old in zip(one.virtual, same.virtual, strict=True):
                origins.setdefault(new, old)
        elif one.opcode == "COPY" and not one.line and len(one.virtual) == 2:
            siblings[one.virtual[0]].append(one.virtual[1])
            siblings[one.virtual[1]].append(one.virtual[0])
    pending = [number for number in siblings if number in origins]
    while pending:
        known = pending.pop()
        reached = [number for number in siblings[known] if number not in origins]
        origins |= dict.fromkeys(reached, origins[known])
        pending += reached
    return origins


def _vanished_copies(before: Function, after: Function) -> dict[tuple[int, Register], set[Register]]:
    """By block and register, the other side of each copy that is gone. It may have become a store or a load."""
    remaining = {one.line for _, one in after.instructions()}
    others: dict[tuple[int, Register], set[Register]] = defaultdict(set)
    for block, one in before.instructions():
        if one.opcode == "COPY" and one.line not in remaining and len(one.operands) > 1:
            to, source = (operand.register for operand in one.operands[:2])
            others[block, to].add(source)
            others[block, source].add(to)
    return others


def _settle(candidates: list[set[int]]) -> Spills:
    """No register owns two slots. So n slots that share the same n candidates have used them all."""
    spilled: set[int] = set()
    while certain := [group for group in candidates if len(group) == 1 or candidates.count(group) >= len(group)]:
        spilled = spilled.union(*certain)
        candidates = [rest for group in candidates if (rest := group - spilled)]
    return Spills(spilled, set().union(*candidates))
