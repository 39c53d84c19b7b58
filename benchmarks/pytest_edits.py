"""Random edits to a Python project with `incremental: true`. After each, every result must equal that of plain pytest.

./bootstrap python benchmarks/pytest_edits.py [--steps 1000] [--seed 1]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))
from pytest_model import Model

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        model = Model(Path(folder), arguments.seed)
        for number in range(arguments.steps):
            edits = model.random_edits()
            print(number + 1, ", ".join(edits), flush=True)
            model.step(*edits)
    print(f"All {arguments.steps} steps agree with plain pytest, which failed in {model.failing} of them.")
    print(f"{model.cached} of {model.total} results were cached.")
