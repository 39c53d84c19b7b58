import itertools

import pytest

from crossrig_tasks.benchmark.ab.guards import DuetTimes
from crossrig_tasks.benchmark.ab.series_comparison import SeriesComparison
from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.verdicts.paired_statistics import design, judge
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.threshold_settings import parse_limit
from crossrig_tasks.program_api.measuring.usage import Usage


def test_duets_that_a_budget_ends_between_two_looks_are_confirmed_already():
    series = SeriesComparison(
        Verdict(name="a", id="a"),
        design(400, 1),
        lambda found, _: judge(found, 0.05),
        parse_limit("5%"),
        in_duets=True,
        by_harness=False,
    )
    alone = itertools.chain([100, 150, 200], itertools.repeat(100))
    in_duets = itertools.chain([93, 108] * 8, itertools.repeat(100))
    for step in range(38):
        if step < 3 or series.needs == "pairs":
            time = Reading([next(alone)], "ns")
            series.add_pair(time, time, None, [])
        else:
            series.add_duet((DuetTimes(1, 100, Usage()), DuetTimes(1, next(in_duets), Usage())))
    found, is_spent = series.verdict()
    assert (found.verdict, found.method, is_spent) == ("unchanged", "duet", False)


@pytest.mark.parametrize(("metric", "needs"), [("peak_memory_bytes", None), ("p90", "pairs")])
def test_three_pairs_that_happen_to_agree_do_not_decide_a_latency(metric, needs):
    blank, limit = Verdict(name="a", id="a", metric=metric), parse_limit("5%")
    series = SeriesComparison(
        blank, design(80, 1), lambda found, _: judge(found, 0.05), limit, in_duets=False, by_harness=False
    )
    for value in (100, 100.5, 101):
        series.add_pair(Reading([value]), Reading([value * 1.2]), None, [])
    assert series.needs == needs
