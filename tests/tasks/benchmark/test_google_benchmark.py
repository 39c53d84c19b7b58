import json

import pytest

from crossrig_tasks.benchmark.google_benchmark import read_google_benchmark
from crossrig_tasks.benchmark.samples import BadSample, Series


def report(*rows):
    return json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}).encode()


def test_units_are_converted_and_aggregates_left_out():
    sample = read_google_benchmark(
        report(
            {"name": "a", "real_time": 1.5, "time_unit": "ms", "items_per_second": 2000, "counter": float("nan")},
            {"name": "a", "real_time": 2, "time_unit": "ms", "items_per_second": 1500},
            {"name": "a_cv", "run_name": "a", "run_type": "aggregate", "real_time": 0.1, "time_unit": "ms"},
            {"name": "b", "real_time": 3, "time_unit": "us"},
            {"name": "c", "skipped": True},
        )
    )
    assert sample.series == {"a": Series([1.5e6, 2e6], 3.0), "b": Series([3000.0])}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "did not print Google Benchmark's JSON"),
        (b"[]", "did not print Google Benchmark's JSON"),
        (b"\xff{", "did not print Google Benchmark's JSON"),
        (report({"name": "a", "real_time": 1})[:-3], "did not print Google Benchmark's JSON"),
        (report({"name": "a", "real_time": 1, "time_unit": "min"}), "time_unit"),
        (report(), "printed no timings"),
        (report({"name": "a_mean", "run_type": "aggregate", "real_time": 1}), "only aggregates"),
        (report({"name": "a", "error_occurred": True, "error_message": "no GPU"}), "error in a: no GPU"),
        *[
            (report({"name": "a", "real_time": time}), "reported the time")
            for time in (0, -1, None, float("nan"), float("inf"))
        ],
    ],
)
def test_what_is_not_a_timing_is_refused(data, expected):
    with pytest.raises(BadSample, match=expected):
        read_google_benchmark(data)
