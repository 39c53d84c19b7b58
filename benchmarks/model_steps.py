"""The command line and the loop that the model-based tests of incremental tasks share."""

import argparse
import os
import tempfile
from pathlib import Path


def run_steps(description: str, make_model):
    """`make_model` takes a folder and a seed. Returns the model, and how many steps it took."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        model = make_model(Path(folder), arguments.seed)
        for number in range(arguments.steps):
            edits = model.random_edits()
            print(number + 1, ", ".join(edits), flush=True)
            model.step(*edits)
    return model, arguments.steps
