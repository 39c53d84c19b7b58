"""A sample: what one process run of a benchmark's command measured."""

import json
from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec

T = TypeVar("T")
_MOST_TIMES = 1001
_LONGEST_NS = 1e18


class BadSample(Exception):
    """A benchmark's output cannot be used. The message follows its name, as in "printed no timings"."""


class Series(msgspec.Struct, frozen=True):
    """The times of one thing that a benchmark measures, in one process run."""

    times_ns: list[float]
    """One for each repetition inside the process."""
    items: float | None = None
    """How many items one iteration handles."""


class Sample(msgspec.Struct, frozen=True):
    """What one process run of a benchmark's command measured."""

    series: dict[str, Series]
    """By name."""
    peak_memory_bytes: int | None = None
    tools: dict[str, str] = {}
    """The version of each."""
    predictions: dict[str, str] = {}
    """Why a series should be the fastest of those whose names differ from its own only after the last slash."""
    errors: dict[str, str] = {}
    """What went wrong with each series that has no times."""


def parse_report(data: bytes, kind: type[T], tool: str) -> T:
    try:
        # Through `json`, which takes the NaN and Infinity that Google Benchmark prints for some counters.
        return msgspec.convert(json.loads(data), kind)
    except (ValueError, RecursionError) as error:
        raise BadSample(f"did not print {tool}'s JSON ({error})") from None


def in_nanoseconds(name: str, times: Sequence[float | None], scale: float) -> list[float]:
    """Of a great many, evenly spaced quantiles are kept, and the median is one of them."""
    found = [round((time or 0) * scale, 6) for time in times]
    for given, time in zip(times or [None], found or [0], strict=True):
        if not 0 < time < _LONGEST_NS:
            raise BadSample(f"reported the time {given} for {name}")
    if len(found) <= _MOST_TIMES:
        return found
    found.sort()
    return [found[round(at * (len(found) - 1) / (_MOST_TIMES - 1))] for at in range(_MOST_TIMES)]


def series_in_seconds(named: Iterable[tuple[str, list[float | None]]]) -> dict[str, Series]:
    series: dict[str, Series] = {}
    for name, seconds in named:
        if name in series:
            raise BadSample(f"timed two things under the name {name}")
        series[name] = Series(in_nanoseconds(name, seconds, 1e9))
    return series


def checked(sample: Sample) -> Sample:
    """Any plugin's reader may have made it."""
    if not isinstance(sample, Sample):
        raise TypeError(f"it must return a Sample, and returned {type(sample).__name__}")
    if not sample.series and not sample.errors:
        raise BadSample("printed no timings")
    series = {name: Series(in_nanoseconds(name, one.times_ns, 1), one.items) for name, one in sample.series.items()}
    return msgspec.structs.replace(sample, series=series)
