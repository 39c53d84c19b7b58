import json

import pytest

from checkout import ROOT
from crossrig_tasks.benchmark.formats.hyperfine import HYPERFINE
from crossrig_tasks.benchmark.formats.metrics import METRICS
from crossrig_tasks.benchmark.formats.sample import BadSample, Reading, Series

ACCURACY = {"name": "accuracy", "value": 0.9, "unit": "", "better": "higher"}


def test_metrics_are_found_among_other_output_and_a_repeated_name_is_a_repetition():
    listed = [
        ACCURACY,
        ACCURACY | {"value": 0},
        {"name": "time", "value": 2, "unit": "ms"},
        {"name": "loss", "value": -1},
    ]
    printed = f'loading {{"value": 1}}\n{json.dumps(listed)}\ndone'.encode("utf-16")
    metrics = {"accuracy": Reading([0.9, 0], better="higher"), "loss": Reading([-1])}
    assert METRICS.recognizes(printed) and METRICS.parse(printed).series == {"": Series([2e6], metrics=metrics)}


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([], "printed no list of metrics"),
        ([ACCURACY | {"better": "more"}], r"Invalid enum value 'more' - at `\$\[0\].better`"),
        ([ACCURACY | {"value": "0.9"}], "Expected `float`"),
        ([ACCURACY | {"value": float("nan")}], r"reported the values \[nan\] for accuracy"),
        ([ACCURACY, ACCURACY | {"unit": "%"}], "accuracy with two units"),
        ([{"name": "time", "value": 1, "unit": "days"}], "not a unit of time"),
    ],
)
def test_what_is_wrong_with_them_is_named(listed, expected):
    with pytest.raises(BadSample, match=expected):
        METRICS.parse(json.dumps(listed).encode())


@pytest.mark.parametrize("version", ["1.15", "2.0"])
def test_hyperfine_gives_the_cpu_time_of_a_command_that_sleeps(version):
    sample = HYPERFINE.parse((ROOT / f"tests/data/harnesses/hyperfine-{version}-twice.json").read_bytes())
    assert all(0 < max(one.cpu_times_ns) < min(one.times_ns) / 2 for one in sample.series.values())
