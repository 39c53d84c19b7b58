"""From live ranges to the arrays that the encoder takes."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from math import log1p
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crossrig_tasks.training.live_ranges.programs.records import Range, Token

PADDING, MASK, UNKNOWN = 0, 1, 2
LONGEST = 64
"""Later tokens are dropped."""
OF_THE_INSTRUCTION = ("reads", "writes", "hint", "partial")
"""These hint at the opcode, so they are hidden with it."""
OF_THE_PLACE = ("new block", "frequency", "loop depth", "span", "calls", "pressure")
SIDE_FEATURES = (*OF_THE_INSTRUCTION, *OF_THE_PLACE)
RANGE_FEATURES = ("tokens", "size", "blocks", "calls", "pressure", "depth", "hints", "reads", "writes", "density")
_RARE = 2
"""An opcode seen no more often than this is unknown, so that the embedding of the unknown is trained too."""


class Tokens(NamedTuple):
    opcodes: Any
    """int32, by range and position."""
    side: Any
    """float32, by range, position and side feature."""


def vocabulary_of(ranges: Iterable[Range]) -> list[str]:
    counts = Counter(token.opcode for one in ranges for token in one.tokens)
    return ["<padding>", "<mask>", "<unknown>", *sorted(opcode for opcode, count in counts.items() if count > _RARE)]


def write_vocabulary(path: Path, vocabulary: Sequence[str], batch: int) -> None:
    content = {"schema": 1, "batch": batch, "length": LONGEST, "side_features": SIDE_FEATURES, "opcodes": vocabulary}
    path.write_text(json.dumps(content, indent=1))


def encode(ranges: Sequence[Range], vocabulary: Sequence[str], length: int = LONGEST) -> Tokens:
    ids = {opcode: at for at, opcode in enumerate(vocabulary)}
    opcodes = np.full((len(ranges), length), PADDING, np.int32)
    side = np.zeros((len(ranges), length, len(SIDE_FEATURES)), np.float32)
    for row, one in enumerate(ranges):
        tokens = one.tokens[:length]
        opcodes[row, : len(tokens)] = [ids.get(token.opcode, UNKNOWN) for token in tokens]
        side[row, : len(tokens)] = side_features(tokens)
    return Tokens(opcodes, side)


def side_features(tokens: Sequence[Token]) -> list[tuple[float, ...]]:
    """Each is scaled to about 1. x86-64 has about 16 registers in a bank."""
    return [
        (
            *(token.reads, token.writes, token.hint, token.partial),
            token.block != earlier.block,
            np.log(token.frequency + 1e-3) / 4,
            token.depth / 2,
            log1p(token.span) / 2,
            log1p(token.calls),
            2 * np.log((token.pressure + 4) / 16),
        )
        for earlier, token in zip([tokens[0], *tokens], tokens, strict=False)
    ]


def range_features(one: Range) -> list[float]:
    """What the embedding must be able to give back. They are like those that LLVM's eviction advisor has."""
    tokens = one.tokens
    size = sum(token.span + 1 for token in tokens)
    reads = sum(token.frequency for token in tokens if token.reads)
    writes = sum(token.frequency for token in tokens if token.writes)
    counts = (
        *(len(tokens), size, len({token.block for token in tokens}), sum(token.calls for token in tokens)),
        *(max(token.pressure for token in tokens), max(token.depth for token in tokens)),
        *(sum(token.hint for token in tokens), reads, writes, (reads + writes) / size),
    )
    return list(map(log1p, counts))
