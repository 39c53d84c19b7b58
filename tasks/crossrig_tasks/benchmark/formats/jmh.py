"""Reading the JSON that JMH writes."""

import math
import re

import msgspec

from crossrig_tasks.benchmark.formats.documents import convert_row, json_values, text_of
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, sample_of
from crossrig_tasks.benchmark.formats.sample import NANOSECONDS, BadSample, Sample

_UNITS = NANOSECONDS | {"min": 60e9, "hr": 3600e9, "day": 86400e9}
_METRIC = "primaryMetric"
_CONSOLE = re.compile(r"^# JMH version: ", re.MULTILINE)
_Number = float | str
"""JMH writes NaN and the infinities as strings."""


class _Metric(msgspec.Struct, rename="camel"):
    score: _Number
    score_unit: str
    raw_data: list[list[_Number]] = []
    """For each fork, the score of each iteration."""
    raw_data_histogram: list[list[list[tuple[_Number, int]]]] = []
    """In sample mode, each iteration's times, with how often each came."""


class _Result(msgspec.Struct, rename="camel"):
    benchmark: str
    mode: str
    primary_metric: _Metric
    params: dict[str, str | float] = {}


def read_jmh(data: bytes) -> Sample:
    values = [*json_values(data, _METRIC)]
    broken = [value for value in values if isinstance(value, Unreadable)]
    results = [convert_row(row, _Result, "benchmark") for rows in filter(_is_report, values) for row in rows]
    if not results:
        remedy = 'pass -rf json -rff "$CROSSRIG_BENCHMARK_JSON"; it lists no benchmark that threw'
        raise BadSample(f"did not print JMH's JSON ({broken[0].problem if broken else remedy})")
    return sample_of([*broken, *(_row(one) if isinstance(one, _Result) else one for one in results)])


def _row(result: _Result) -> Row | Unreadable:
    name = "/".join([result.benchmark, *(f"{key}={value}" for key, value in result.params.items())])
    metric = result.primary_metric
    scores = [_number(score) for fork in metric.raw_data for score in fork]
    scores += [_mean(iteration) for fork in metric.raw_data_histogram for iteration in fork if iteration]
    scores = scores or [_number(metric.score)]
    match metric.score_unit.split("/"):
        case ["ops", unit] if unit in _UNITS:
            times = [_UNITS[unit] / score if score else math.inf for score in scores]
        case [unit, "op"] if unit in _UNITS:
            times = [_UNITS[unit] * score for score in scores]
        case _:
            return Unreadable(name, f'its unit is "{metric.score_unit}"')
    return Row(name, times, qualifier=result.mode)


def _number(value: _Number) -> float:
    return math.nan if isinstance(value, str) else value


def _mean(histogram: list[tuple[_Number, int]]) -> float:
    return sum(_number(time) * count for time, count in histogram) / (sum(count for _, count in histogram) or math.nan)


def _is_report(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(row, dict) and _METRIC in row for row in value)


def _recognizes(data: bytes) -> bool:
    """Its console output too, so that the message can say how to get the JSON."""
    return any(map(_is_report, json_values(data, _METRIC))) or bool(_CONSOLE.search(text_of(data)))


JMH = ResultFormat("jmh", read_jmh, _recognizes)
