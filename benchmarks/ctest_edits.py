"""Random edits to a CMake project with `incremental: true`. After each, every result must equal that of plain CTest.

./bootstrap python benchmarks/ctest_edits.py [--steps 1000] [--seed 1]
"""

import sys
from pathlib import Path

from model_steps import run_steps

from crossrig.testing import Rig

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))
from ctest_model import Model

if __name__ == "__main__":
    model, steps = run_steps(__doc__, lambda folder, seed: Model(Rig(folder), seed))
    print(f"All {steps} steps agree with plain CTest. {model.cached} of {model.total} results were cached.")
    print(f"In {model.restarts} steps, a test began to share a file with a cached one, so all ran again.")
