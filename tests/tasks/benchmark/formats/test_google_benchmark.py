import json

import pytest

from crossrig_tasks.benchmark.formats.google_benchmark import GOOGLE_BENCHMARK
from crossrig_tasks.benchmark.formats.sample import BadSample, Series


def report(*rows):
    return json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}).encode()


def test_units_are_converted_and_aggregates_left_out():
    sample = GOOGLE_BENCHMARK.parse(
        report(
            {"name": "a", "real_time": 1.5, "time_unit": "ms", "items_per_second": 2000, "counter": float("nan")},
            {"name": "a", "real_time": 2, "time_unit": "ms", "items_per_second": 1500},
            {"name": "a_cv", "run_name": "a", "run_type": "aggregate", "real_time": 0.1, "time_unit": "ms"},
            {"name": "b", "real_time": 3, "time_unit": "us"},
            {"name": "c", "skipped": True},
        )
    )
    assert sample.series == {"a": Series([1.5e6, 2e6], 3.0), "b": Series([3000.0])}


def test_with_only_aggregates_the_median_is_taken_or_else_the_mean():
    def aggregates(name, **times):
        return [{"name": f"{name}_{kind}", "run_type": "aggregate", "real_time": time} for kind, time in times.items()]

    rows = [
        *aggregates("a", mean=9, median=7, stddev=2),
        *aggregates("b", mean=4, stddev=1),
        *aggregates("c", BigO=None),
    ]
    assert GOOGLE_BENCHMARK.parse(report(*rows)).series == {"a": Series([7]), "b": Series([4])}


def test_old_releases_mark_an_aggregate_only_by_its_name():
    times = [("a", 5), ("a", 7), ("a_mean", 6), ("a_stddev", 1), ("running_mean", 3)]
    sample = GOOGLE_BENCHMARK.parse(report(*({"name": name, "real_time": time} for name, time in times)))
    assert sample.series == {"a": Series([5, 7]), "running_mean": Series([3])}


def test_a_row_with_an_error_voids_its_series_and_no_other():
    error = {"name": "a", "error_occurred": True, "error_message": "no GPU", "real_time": 0}
    sample = GOOGLE_BENCHMARK.parse(report({"name": "a", "real_time": 4}, error, {"name": "b", "real_time": 2}))
    assert (sample.series, sample.errors) == ({"b": Series([2])}, {"a": "no GPU"})


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "did not print Google Benchmark's JSON"),
        (b"[]", "did not print Google Benchmark's JSON"),
        (b"\xff{", "did not print Google Benchmark's JSON"),
        (report({"name": "a", "real_time": 1})[:-3], "did not print Google Benchmark's JSON"),
        (report({"name": "a", "real_time": 1, "time_unit": "min"}), "time_unit"),
        (report(), "printed no timings"),
        (report({"name": "a", "run_type": "aggregate", "aggregate_unit": "percentage", "real_time": 1}), "no timings"),
        *[
            (report({"name": "a", "real_time": time}), "reported the time")
            for time in (0, -1, None, float("nan"), float("inf"))
        ],
    ],
)
def test_what_is_not_a_timing_is_refused(data, expected):
    with pytest.raises(BadSample, match=expected):
        GOOGLE_BENCHMARK.parse(data)
