"""Reading the list of metrics that a command of the user's own reports."""

from typing import Annotated

import msgspec

from crossrig_tasks.benchmark.formats.documents import json_values
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, sample_of
from crossrig_tasks.benchmark.formats.sample import BadSample, Better, Reading, Sample

_EXAMPLE = '[{"name": "accuracy", "value": 0.93, "unit": "", "better": "higher"}]'


class _Metric(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(min_length=1)]
    value: float
    unit: str = ""
    better: Better = "lower"


def read_metrics(data: bytes) -> Sample:
    """They are one series. A name that is repeated is a repetition, and `time` is the series' time."""
    found: dict[str, Reading] = {}
    for value in json_values(data, "value"):
        if isinstance(value, Unreadable):
            raise BadSample(f"did not print a whole list of metrics ({value.problem})")
        for one in msgspec.convert(value, list[_Metric]) if _lists_metrics(value) else ():
            reading = found.setdefault(one.name, Reading([], one.unit, one.better))
            if (reading.unit, reading.better) != (one.unit, one.better):
                raise BadSample(f"reported {one.name} with two units, or as better both ways")
            reading.values.append(one.value)
    if not found:
        raise BadSample(f"printed no list of metrics, such as {_EXAMPLE}")
    time = found.pop("time", Reading([], "ns"))
    return sample_of([Row("", time.values, time.unit, metrics=found)])


def _lists_metrics(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(one, dict) and {"name", "value"} <= one.keys() for one in value)


METRICS = ResultFormat("metrics", read_metrics, lambda data: any(map(_lists_metrics, json_values(data, "value"))))
