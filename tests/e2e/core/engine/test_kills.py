"""benchmarks/kills.py does these ten times over."""

import killing
from crossrig.testing import Rig


def test_runs_killed_at_random_moments_leave_nothing_wrong(rig):
    killing.kill_runs(rig, 20)


def test_eight_runs_share_one_cache_beside_a_prune(tmp_path):
    killing.race([Rig(tmp_path / str(at)) for at in range(4)] * 2, rounds=2)
