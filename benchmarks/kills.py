"""200 runs killed at random moments; then 8 at once, in four checkouts with one cache, beside a prune, 20 times.

./bootstrap python benchmarks/kills.py
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))

import killing
from crossrig.testing import Rig

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        killing.kill_runs(Rig(Path(temporary) / "killed"), 200, seed=1)
        print("200 runs were killed. The cache was whole after each, and every later run's outputs were right.")
        killing.race([Rig(Path(temporary) / str(at)) for at in range(4)] * 2, rounds=20)
        print("20 times, 8 runs beside a prune all gave the right outputs, and the cache was whole.")
