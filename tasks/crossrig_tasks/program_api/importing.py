"""What the importers' programs share: their arguments, the sizes of dimensions, and the files that they write."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crossrig_tasks.program_api.inputs import find_input, find_tensors, input_sets
from crossrig_tasks.program_api.model_runner import Infer, save_tensors

SIGNATURE = "signature.json"


class Tensor(NamedTuple):
    """One of a graph's inputs or outputs."""

    name: str
    shape: Sequence[int | str]
    """An open dimension is given by its name."""
    dtype: str
    """As NumPy names it."""
    scale: float = 0
    """If it is quantised, each integer stands for `scale * (integer - zero_point)`."""
    zero_point: int = 0

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"

    def dequantised(self, values: Any) -> Any:
        """The real numbers that an array of this tensor stands for."""
        return (values.astype("float32") - self.zero_point) * self.scale if self.scale else values


def import_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser of the arguments of an `Importer`'s program.

    `file` lists the model's files, as paths from the root. `batch` is None unless the entry has `batches`.
    `dimension` is a list of names and sizes. `new_tokens` is set for a language model. One more says what to do:

    - `output`: write the graph to this file. Its shapes are fixed, unless `dynamic` is set.
    - `outputs`: run the original, and give `save_outputs` the function that does so.
    - `describe`: give `write_signature` this path and the inputs, with their dimensions still open.
    """
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--file", action="append", default=[])
    add_sizes(made)
    made.add_argument("--dynamic", action="store_true")
    made.add_argument("--output", type=Path)
    made.add_argument("--inputs", help="the folder that holds input-0.npy")
    made.add_argument("--outputs", type=Path)
    made.add_argument("--describe", type=Path)
    return made


def add_sizes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--batch", type=int)
    parser.add_argument("--dimension", action="append", default=[], type=_dimension, metavar="NAME=SIZE")
    parser.add_argument("--spare-dimensions", action="store_true", help="some may be those of its reference alone")
    parser.add_argument("--new-tokens", type=int)


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    return name, int(size)


def with_sizes(inputs: Sequence[Tensor], arguments: argparse.Namespace) -> list[Tensor]:
    """A graph's inputs, with the sizes that the model's entry gives. The program ends if the two do not fit."""
    dimensions = dict(arguments.dimension)
    sized = [one._replace(shape=sizes_of(one, arguments.batch, dimensions)) for one in inputs]
    for tensor in sized:
        if arguments.batch and tensor.shape and tensor.shape[0] != arguments.batch and _is_fixed(inputs, tensor.name):
            fixed = tensor.shape[0]
            sys.exit(f'The input "{tensor.name}" has a fixed batch of {fixed}, so it cannot take {arguments.batch}.')
        if name := next((size for size in tensor.shape if isinstance(size, str)), None):
            sys.exit(f'The input "{tensor.name}" has the open dimension "{name}". Give it a size under "dimensions".')
    unused = dimensions.keys() - {size for one in inputs for size in one.shape}
    if unused and not arguments.spare_dimensions:
        sys.exit(f'"dimensions" names {", ".join(sorted(map(str, unused)))}, which no input of this model has.')
    return sized


def _is_fixed(inputs: Sequence[Tensor], name: str) -> bool:
    return any(one.name == name and isinstance(one.shape[0], int) for one in inputs)


def sizes_of(tensor: Tensor, batch: int | None, dimensions: Mapping[str, int]) -> list[int | str]:
    """A first dimension that is open is the batch, unless it has a size of its own."""
    return [
        size if isinstance(size, int) else dimensions.get(size, size if at else batch or 1)
        for at, size in enumerate(tensor.shape)
    ]


def write_signature(
    path: Path,
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor] = (),
    *,
    is_reduced: bool = False,
    data: Sequence[str] = (),
) -> None:
    """Write `signature.json`. The keywords are for `models add`.

    `is_reduced` says that the graph computes in integers or in 16 bits. `data` names more files that it reads.
    """
    tensors = {"inputs": [one._asdict() for one in inputs], "outputs": [one._asdict() for one in outputs]}
    path.write_text(json.dumps(tensors | {"is_reduced": is_reduced, "data": list(data)}))


def save_outputs(arguments: argparse.Namespace, infer: Infer) -> None:
    """Run a model on each of its inputs, and keep the outputs as the expected ones. It needs NumPy.

    For a language model, `infer` takes the prompt's tokens, and gives the `new_tokens` that greedily follow them.
    """
    import numpy as np

    for folder in input_sets(arguments.inputs):
        inputs = [np.load(path) for path in find_tensors(folder, "input")]
        save_tensors(arguments.outputs / Path(folder).relative_to(arguments.inputs), infer(inputs))


def read_signature(path: str) -> tuple[list[Tensor], list[Tensor]]:
    found = json.loads(find_input(path).read_bytes())
    return [Tensor(**one) for one in found["inputs"]], [Tensor(**one) for one in found["outputs"]]
