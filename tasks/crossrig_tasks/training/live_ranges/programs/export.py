"""Write the encoder without its heads as StableHLO, with its vocabulary, real inputs and JAX's output for them."""

import argparse
import os
from pathlib import Path
from typing import Any

import jax
import numpy as np

from crossrig_tasks.artifact.programs.input_files import write_inputs
from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.training.live_ranges.programs import checkpoints
from crossrig_tasks.training.live_ranges.programs.corpus import add_split_arguments, read_split
from crossrig_tasks.training.live_ranges.programs.features import Tokens, encode, write_vocabulary
from crossrig_tasks.training.live_ranges.programs.model import Encoder

_BATCH = 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_split_arguments(parser)
    parser.add_argument("--checkpoint", required=True, type=find_input)
    parser.add_argument("--into", required=True, help="relative to the root")
    arguments = parser.parse_args()
    trained = checkpoints.load(arguments.checkpoint)

    def encoder(opcodes: Any, side: Any) -> Any:
        return Encoder(**trained.settings["model"]).embed(trained.weights, Tokens(opcodes, side))

    ranges = sorted(read_split(arguments, "validation"), key=lambda one: len(one.tokens))
    sample = encode([ranges[at] for at in np.linspace(0, len(ranges) - 1, _BATCH, dtype=int)], trained.vocabulary)
    folder = Path(os.environ["CROSSRIG_ROOT"], arguments.into)
    folder.mkdir()
    (folder / "encoder.mlir").write_text(jax.jit(encoder).lower(*sample).as_text())
    write_vocabulary(folder / "vocabulary.json", trained.vocabulary, _BATCH)
    write_inputs(arguments.into, sample)
    np.save(folder / "output-0.npy", jax.jit(encoder)(*sample))


if __name__ == "__main__":
    main()
