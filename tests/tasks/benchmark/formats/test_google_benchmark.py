import json

import pytest

from crossrig_tasks.benchmark.formats.google_benchmark import GOOGLE_BENCHMARK, overwritten
from crossrig_tasks.benchmark.formats.sample import BadSample, Reading, Series


def report(*rows):
    return json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}).encode()


def test_units_are_converted_and_aggregates_left_out():
    sample = GOOGLE_BENCHMARK.parse(
        report(
            {"name": "a", "real_time": 1.5, "time_unit": "ms", "items_per_second": 2000, "counter": float("nan")},
            {"name": "a", "real_time": 2, "time_unit": "ms", "items_per_second": 1500},
            {"name": "a_cv", "run_name": "a", "run_type": "aggregate", "real_time": 0.1, "time_unit": "ms"},
            {"name": "b", "real_time": 3, "cpu_time": 2, "iterations": 7, "time_unit": "us"},
            {"name": "c", "skipped": True},
        )
    )
    rate = {"items_per_second": Reading([2000, 1500], better="higher")}
    assert sample.series == {
        "a": Series([1.5e6, 2e6], 3.0, metrics=rate),
        "b": Series([3000.0], cpu_times_ns=[2000.0], last_repetition_ns=21000.0),
    }
    assert sample.skipped == {"c": "no message"}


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
    "odd", ["NaN", "-nan", "inf", "-Infinity", "null", "0", "-1", '"soon"', '1, "time_unit": "min"']
)
def test_an_odd_row_fails_its_series_and_no_other(odd):
    rows = [{"name": "a", "real_time": 4}, {"name": "a", "real_time": 777}, {"name": "b", "real_time": 2}]
    sample = GOOGLE_BENCHMARK.parse(report(*rows).replace(b"777", odd.encode()))
    assert (sample.series, [*sample.errors]) == ({"b": Series([2])}, ["a"])


def test_a_row_with_no_name_is_warned_of():
    sample = GOOGLE_BENCHMARK.parse(report(7, {"real_time": 4}, {"name": "b", "real_time": 3e-7}))
    assert (sample.series, len(sample.warnings)) == ({"b": Series([3e-7])}, 2)


def test_a_name_that_is_registered_twice_is_numbered_by_its_index_in_whichever_order_the_rows_come():
    rows = [{"name": "a", "family_index": at, "real_time": time} for at, time in [(1, 9), (0, 1), (1, 8), (0, 2)]]
    sample = GOOGLE_BENCHMARK.parse(report(*rows, {"name": "a #2", "family_index": 2, "real_time": 5}))
    assert sample.series == {"a": Series([1, 2]), "a #3": Series([9, 8]), "a #2": Series([5])}


def test_the_reports_of_several_programs_are_joined_and_one_that_is_cut_short_is_warned_of():
    a, b, c = (report({"name": name, "real_time": 1}) for name in "abc")
    sample = GOOGLE_BENCHMARK.parse(b'\xff {"log": 1}\n' + a + b"\nnext\n" + b + c[:-3])
    assert [*sample.series] == ["a", "b"]
    assert "cut short" in sample.warnings[0]


def test_a_users_context_and_counters_cannot_spoil_the_file():
    row = {"name": "a", "real_time": 1, "skipped": 3.0}
    content = {"context": {"peak_memory_bytes": "12", "tools": "gcc"}, "benchmarks": [row]}
    sample = GOOGLE_BENCHMARK.parse(json.dumps(content).encode())
    assert (sample.series, sample.peak_memory_bytes, sample.tools) == (
        {"a": Series([1], metrics={"skipped": Reading([3])})},
        12,
        {},
    )
    assert '"tools" in the context' in sample.warnings[0]


def test_a_series_that_skips_some_repetitions_keeps_the_others():
    sample = GOOGLE_BENCHMARK.parse(report({"name": "a", "skipped": True}, {"name": "a", "real_time": 2}))
    assert (sample.series, sample.warnings) == ({"a": Series([2])}, ["a skipped some repetitions"])


def test_a_row_that_was_printed_and_is_not_in_the_file_is_found():
    printed = b"Benchmark   Time   CPU   Iterations\nBM a/8    1.50 us    1.49 us    1000\n"
    assert overwritten(printed, report({"name": "b"})) == "BM a/8"
    assert overwritten(printed, report({"name": "BM a/8"})) is None


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "did not print Google Benchmark's JSON"),
        (b"[]", "did not print Google Benchmark's JSON"),
        (b"\xff{", "did not print Google Benchmark's JSON"),
        (report({"name": "a", "real_time": 1})[:-3], "did not print Google Benchmark's JSON"),
        (report({"name": "a", "real_time": 1, "time_unit": "min"}), "time_unit"),
        (report(), "printed no timings"),
        (report({"name": "a", "skipped": True, "skip_message": "no AVX"}), "skipped a: no AVX"),
        (report({"name": "a", "real_time": -1}, {"name": "b", "real_time": 0}), "the time -1.0 for a"),
        pytest.param(b'{"a" ' * 5000 + b'"benchmarks"', "resembles JSON", id="false starts"),
        pytest.param(b'{"benchmarks": ' + b"[" * 100_000, "did not print", id="deep"),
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
