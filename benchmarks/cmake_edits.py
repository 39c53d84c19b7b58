"""Random edits to a CMake project. After each, what crossrig caches must behave as a build from nothing does.

./bootstrap python benchmarks/cmake_edits.py [--steps 200] [--seed 0] [--generator Ninja]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from crossrig.testing import Rig

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))
from cmake_model import EDITS, Model

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--generator", choices=["Ninja", "Unix Makefiles"], default="Ninja")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model, configured = Model(Rig(Path(folder)), arguments.generator, arguments.seed), 0
        for _ in range(arguments.steps):
            edits = model.chance.sample(EDITS, model.chance.choice([1, 1, 2, 3]))
            print(", ".join(edits), flush=True)
            configured += "Configuring done" in model.step(*edits)
            model.compare_with_a_build_from_nothing()
    print(f"All {arguments.steps} steps agree with a build from nothing. {configured} of them configured again.")
