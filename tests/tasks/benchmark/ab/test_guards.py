import random

import pytest

from crossrig_tasks.benchmark.ab.guards import DuetTimes, State, agreement, coverage, waiting, waiting_of_series
from crossrig_tasks.program_api.measuring.usage import Usage

BUSY = Usage(wall_ns=100, cpu_ns=100, blocked_ns=0)
PARALLEL = BUSY._replace(parallelism=2, blockings=3)


def settled(guard, draw):
    """Its finding once it has one, and the number of pairs that took."""
    pairs = []
    while (finding := guard(pairs)) is State.OPEN:
        pairs.append(draw())
    return finding, len(pairs)


@pytest.mark.parametrize(
    ("base", "head", "series", "expected"),
    [
        (BUSY, BUSY._replace(wall_ns=300, cpu_ns=130), 1, State.CLEAR),
        (BUSY, BUSY._replace(blocked_ns=10), 1, "the sides differ in how long they wait"),
        (BUSY._replace(blocked_ns=10), BUSY, 1, "the sides differ in how long they wait"),
        (
            BUSY._replace(parallelism=2),
            BUSY._replace(parallelism=1.7),
            1,
            "the sides differ in how many cores they use",
        ),
        (BUSY, BUSY._replace(blocked_ns=2), 1, State.CLEAR),
        (BUSY, BUSY._replace(blocked_ns=2), 10, "the sides differ in how long they wait"),
        (PARALLEL, PARALLEL._replace(blockings=20), 1, "one side's threads block far more often"),
        (PARALLEL._replace(blockings=15), PARALLEL._replace(blockings=20), 1, State.CLEAR),
        (BUSY, BUSY._replace(blockings=20), 1, State.CLEAR),
        # CPU time is too small a part of its time to stand for it.
        (
            BUSY._replace(blocked_ns=9000),
            BUSY._replace(cpu_ns=130, blocked_ns=9000),
            1,
            "the sides differ in how long they wait",
        ),
    ],
)
def test_a_change_in_waiting_or_in_parallelism_trips_and_load_does_not(base, head, series, expected):
    assert settled(lambda pairs: waiting(pairs, 0.05, series), lambda: (base, head))[0] == expected


def test_runs_alone_show_what_sharing_a_core_hides_though_half_are_slowed_by_noise():
    noise = random.Random(0)

    def findings(factor):
        def draw():
            return [
                cost * (1 + noise.uniform(0, 0.03) + (noise.random() < 0.5) * noise.expovariate(4))
                for cost in (1, factor)
            ]

        return [
            settled(lambda pairs: agreement(pairs, 0, "unchanged", 0.05), draw)[0] is State.CLEAR for _ in range(300)
        ]

    assert sum(findings(1)) >= 294 and sum(findings(1.2)) <= 3


@pytest.mark.parametrize(
    ("alone", "verdict", "clear"), [(2, "regressed", True), (1, "regressed", False), (1.3, "unchanged", True)]
)
def test_a_regression_stands_if_it_is_larger_alone_and_a_quiet_machine_takes_three_pairs(alone, verdict, clear):
    finding = settled(lambda pairs: agreement(pairs, 0.3, verdict, 0.05), lambda: (1, alone))
    assert finding == ((State.CLEAR, 3) if clear else ("runs alone disagree with runs on a shared core", 6))


@pytest.mark.parametrize(
    ("base", "head", "head_cpu", "expected"),
    [
        ((20, 10), (24, 12), 120, "clear"),
        ((20, 10), (20, 10), 300, "one side goes on for long"),
        ((20, 1), (20, 1), 100, "leaves out some of its time"),
        ((20, 10), (22, 10), 100, "leaves out some of its time"),
    ],
)
def test_a_harness_must_report_all_of_a_series_work_while_both_sides_run(base, head, head_cpu, expected):
    duet = DuetTimes(*base, Usage(200, 100)), DuetTimes(*head, Usage(2 * head_cpu, head_cpu))
    assert expected in str(coverage([duet] * 10, 0.05)).lower()


@pytest.mark.parametrize(("blockings", "expected"), [(5, State.CLEAR), (15, State.OPEN)])
def test_noisy_times_of_a_series_must_clear_it_only_if_its_command_blocks_more_often(blockings, expected):
    usages = [(BUSY._replace(blockings=5), BUSY._replace(blockings=blockings))] * 3
    assert waiting_of_series([(1, 1.25), (1.5, 1.3), (1.8, 2)], usages, "unchanged", 0.05) is expected
