"""From the rows of a harness's report to a sample, so that an odd row costs only its own series."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from crossrig_tasks.benchmark.formats.sample import (
    LARGEST_VALUE,
    NANOSECONDS,
    BadSample,
    Reading,
    Sample,
    Series,
    in_nanoseconds,
)


class Row(NamedTuple):
    """What a harness says of one series."""

    name: str
    times: Sequence[float | None] = ()
    unit: str = "ns"
    items: float | None = None
    error: str | None = None
    skipped: str | None = None
    qualifier: str = ""
    """What the harness tells it apart by, if another row has its name."""
    warning: str = ""
    """It follows the name."""
    cpu_times: Sequence[float | None] = ()
    metrics: Mapping[str, Reading] = {}
    last_repetition_ns: float | None = None


class Unreadable(NamedTuple):
    """A part of a report that is not as the harness should write it."""

    name: str | None
    problem: str


def row_of_text(name: str, times: Sequence[str], unit: str = "ns") -> Row | Unreadable:
    try:
        return Row(name, [float(time) for time in times], unit)
    except ValueError as error:
        return Unreadable(name, str(error))


def sample_of(rows: Iterable[Row | Unreadable], warnings: Iterable[str] = ()) -> Sample:
    """Raises BadSample if nothing can be used, unless that is only because the harness itself reports errors."""
    sample, rows = Sample({}, warnings=[*warnings]), [*rows]
    faults = []
    for name, row in zip(_distinct_names(rows), rows, strict=True):
        try:
            _add(sample, name, row)
        except BadSample as fault:
            faults.append(str(fault))
            if name is None:
                sample.warnings.append(f"the harness {fault}")
            else:
                sample.errors[name] = str(fault)
    if not sample.series and (faults or not sample.errors):
        skips = [f"printed no timings, and skipped {name}: {why}" for name, why in sample.skipped.items()]
        raise BadSample([*faults, *skips, "printed no timings"][0])
    return sample


def _add(sample: Sample, name: str | None, row: Row | Unreadable) -> None:
    if isinstance(row, Unreadable):
        raise BadSample(f"reported {name or 'something'} in a form that cannot be read ({row.problem})")
    assert name is not None
    if row.error is not None:
        sample.errors[name] = row.error or "no message"
    elif row.skipped is not None:
        sample.skipped[name] = row.skipped or "no message"
    elif row.unit not in NANOSECONDS:
        raise BadSample(f'reported {name} in "{row.unit}", which is not a unit of time')
    else:
        items = row.items if row.items and 0 < row.items < math.inf else None
        scale = NANOSECONDS[row.unit]
        times = in_nanoseconds(name, row.times, scale) if row.times or not row.metrics else []
        metrics, last = checked_metrics(row.metrics), row.last_repetition_ns
        last = last if last and 0 < last < math.inf else None
        sample.series[name] = Series(times, items, _cpu_times(row, scale), metrics, last)
        sample.warnings.extend([f"{name} {row.warning}"] if row.warning else [])


def _cpu_times(row: Row, scale: float) -> list[float]:
    """None if any is unusable, as from a clock too coarse for the work. The times themselves are still good."""
    try:
        return in_nanoseconds("", row.cpu_times, scale)
    except BadSample:
        return []


def checked_metrics(metrics: Mapping[str, Reading]) -> dict[str, Reading]:
    for name, reading in metrics.items():
        if not (reading.values and all(abs(value) < LARGEST_VALUE for value in reading.values)):
            raise BadSample(f"reported the values {reading.values[:5]} for {name}")
    return dict(metrics)


def _distinct_names(rows: Sequence[Row | Unreadable]) -> Iterator[str | None]:
    """Rows of one name get their qualifiers. Those that are still alike are numbered in order."""
    given, seen = Counter(row.name for row in rows), Counter[str]()
    for row in rows:
        if (name := row.name) is None:
            yield None
            continue
        if isinstance(row, Row) and row.qualifier and given[name] > 1:
            name = f"{name} ({row.qualifier})"
        distinct = name
        while seen[distinct] or (distinct != row.name and distinct in given):
            seen[name] += 1
            distinct = f"{name} #{seen[name]}"
        seen[distinct] += 1
        yield distinct


def checked(sample: Sample) -> Sample:
    """Any plugin's reader may have made it."""
    if not isinstance(sample, Sample):
        raise TypeError(f"it must return a Sample, and returned {type(sample).__name__}")
    untimed = {name: Row(name, skipped=why) for name, why in sample.skipped.items()}
    untimed |= {name: Row(name, error=why) for name, why in sample.errors.items()}
    timed = {
        name: Row(
            name,
            [*one.times_ns],
            items=one.items,
            cpu_times=one.cpu_times_ns,
            metrics=one.metrics,
            last_repetition_ns=one.last_repetition_ns,
        )
        for name, one in sample.series.items()
    }
    found = sample_of((timed | untimed).values())
    return msgspec.structs.replace(sample, series=found.series, errors=found.errors, skipped=found.skipped)
