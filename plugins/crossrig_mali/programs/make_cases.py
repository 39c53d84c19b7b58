"""Write the cases that are timed, and seeded random ones, each with its inputs and NumPy's result."""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_mali.programs.convolution import Case, out_extent, pack_source, pack_weights, random_operands, reference

TIMED, RANDOM = "timed.txt", "random.txt"
_STORAGES = {"image-half": (1, 1), "image-f32": (1, 0), "buffer-half": (0, 1), "buffer-f32": (0, 0)}
_TIMED_STORAGES = ("image-half", "buffer-f32")
_GEOMETRIES = 8
"""For each random kernel. They are its arguments, so they cost no compiling."""


def timed_cases(shapes: dict[str, dict[str, int]]) -> Iterator[Case]:
    for (name, shape), storage in itertools.product(shapes.items(), _TIMED_STORAGES):
        size, kernel, stride, dilation, padding = (
            shape[key] for key in ("size", "kernel", "stride", "dilation", "padding")
        )
        along_each = (kernel, size, stride, dilation, padding, out_extent(size, kernel, stride, dilation, 2 * padding))
        numbers = (number for number in along_each for _ in "yx")
        yield Case(f"{name}/{storage}", *_STORAGES[storage], shape["channels"], shape["outputs"], *numbers)


def random_cases(count: int, chance: Any) -> Iterator[Case]:
    for number, storage in zip(range(count), itertools.cycle(_STORAGES)):
        counts, kernel = chance.randint(1, 20, 2), chance.randint(1, 6, 2)
        for geometry in range(_GEOMETRIES):
            stride, dilation, before, after = chance.randint([[1], [1], [0], [0]], 4, (4, 2))
            size = np.maximum(1, dilation * (kernel - 1) + 1 - before - after) + chance.randint(0, 12, 2)
            out = map(out_extent, size, kernel, stride, dilation, before + after)
            numbers = map(int, (*counts, *kernel, *size, *stride, *dilation, *before, *out))
            yield Case(f"random/{storage}/{number}.{geometry}", *_STORAGES[storage], *numbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", required=True, type=json.loads)
    parser.add_argument("--random", required=True, type=int)
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()
    chance, folder = np.random.RandomState(0), arguments.into
    folder.mkdir()
    lists = {RANDOM: list(random_cases(arguments.random, chance)), TIMED: list(timed_cases(arguments.shapes))}
    for name, cases in lists.items():
        (folder / name).write_text("".join(f"{case}\n" for case in cases))
        for case in cases:
            operands = random_operands(case, chance)
            (folder / f"{case.file}.source").write_bytes(pack_source(case, operands))
            (folder / f"{case.file}.weights").write_bytes(pack_weights(case, operands))
            np.save(folder / f"{case.file}.npy", reference(case, operands).astype(np.float32))


if __name__ == "__main__":
    main()
