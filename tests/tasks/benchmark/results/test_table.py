import pytest

from crossrig_tasks.benchmark.results.records import Benchmark
from crossrig_tasks.benchmark.results.table import _winner


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([10, 30, 20], [15, 45, 40], "a, 1.50x in all 3 runs"),
        ([30, 30, 30], [15, 15, 15], "b, 2.00x in all 3 runs"),
        ([10, 30, 20], [15, 29, 40], "too close to call"),
        ([10], [90], "too close to call"),
    ],
)
def test_a_winner_is_named_only_if_it_won_every_run(a, b, expected):
    common = {"id": "", "label": "", "status": "ran", "environment": None, "key": None, "forwarded": ()}
    rivals = [
        Benchmark(
            name=f"case/{name}", runs_ns=[[time] for time in times], median_ns=sorted(times)[len(times) // 2], **common
        )
        for name, times in (("a", a), ("b", b))
    ]
    assert _winner(rivals) == expected
