"""Random edits to a Python project with `incremental: true`. After each, every result must equal that of plain pytest.

./bootstrap python benchmarks/pytest_edits.py [--steps 1000] [--seed 1]
"""

import sys
from pathlib import Path

from model_steps import run_steps

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))
from pytest_model import Model

if __name__ == "__main__":
    model, steps = run_steps(__doc__, Model)
    print(f"All {steps} steps agree with plain pytest, which failed in {model.failing} of them.")
    print(f"{model.cached} of {model.total} results were cached.")
