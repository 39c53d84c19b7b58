import csv
import random

import pytest

from crossrig_tasks.artifact.saved_table import as_csv, as_markdown
from crossrig_tasks.benchmark.formats.sample import Inference, Reading, Sample, Series
from crossrig_tasks.benchmark.results.latency import percentiles
from crossrig_tasks.benchmark.results.model_tables import runtimes_table
from crossrig_tasks.benchmark.results.records import Benchmark, Results, series_of


def run(name, ms, cosine=None, **fields):
    metrics = {"accuracy_cosine": Reading([cosine])} if cosine else {}
    fields = {"verified": True, "status": "ran", "reference": "m-b1" if cosine else None} | fields
    times = {"median_ns": ms * 1e6, "runs_ns": [[ms * 1e6]]} if ms else {}
    return Benchmark(id=name, name=f"{name}@x86", model=name[0], metrics=metrics, **times, **fields)


RUNS = [
    run("q-b1+a", 5, 0.98),
    run("q-b1+b", 12, 0.98),
    run("m-b1+a", 20),
    run("m-b1+b", 10),
    run("m-b8+a", 80),
    run("m-b8+b", 0, status="failed"),
    run("u-b1+a", 2, verified=False),
    run("u-b1+b", 1, verified=False),
]


def test_a_run_is_dimmed_if_one_of_the_same_work_is_faster_and_no_less_accurate():
    table = runtimes_table(RUNS, "local")
    assert [table.header, *table.rows] == [
        ["model", "a", "b"],
        ["m-b1", "(20.0 ms)", "10.0 ms"],
        ["q-b1", "5.00 ms, cosine 0.9800", "(12.0 ms, cosine 0.9800)"],
        ["m-b8", "80.0 ms", "failed"],
        ["u-b1", "2.00 ms, unverified", "1.00 ms, unverified"],
    ]
    assert table.dimmed == ["(20.0 ms)", "(12.0 ms, cosine 0.9800)"]


def test_names_stay_text_in_markdown_and_in_a_spreadsheet():
    results = Results(commit=None, device="local", benchmarks=[run("=1|<b>+a", 2), run("=1|<b>+b", 1)])
    assert "| `=1\\|<b>` | (2.00 ms) | **1.00 ms** |" in as_markdown([results])
    rows = list(csv.DictReader(as_csv([results]).splitlines()))
    assert [(row["model"], row["beaten"], row["median"]) for row in rows] == [
        ("'=1|<b>", "True", "2000000.0"),
        ("'=1|<b>", "False", "1000000.0"),
    ]


@pytest.mark.parametrize(
    ("count", "expected"),
    [(19, {}), (20, {"p50": 10}), (100, {"p50": 50, "p90": 90}), (1000, {"p50": 500, "p90": 900, "p99": 990})],
)
def test_a_percentile_is_given_only_with_ten_inferences_beyond_it(count, expected):
    latencies = random.Random(0).sample(range(1, count + 1), count)
    assert {name: one.value for name, one in percentiles(latencies, count).items()} == expected


def test_percentiles_are_of_the_inferences_of_all_runs_together():
    samples = [Sample({"main": Series([1])}, inference=Inference([time] * 25)) for time in (1, 2, 3, 40)]
    (found,) = series_of(Benchmark(id="m", name="m", status="ran", model="m", batch=1), samples)
    assert {name: one.values for name, one in found.metrics.items()} == {"p50": [2], "p90": [40]}
