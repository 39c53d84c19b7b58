"""From published results to what the page draws. Commits go by their places, the oldest first."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import msgspec

from crossrig_tasks.benchmark.history.change_points import Segment, exact_segments, segments
from crossrig_tasks.benchmark.history.store import Published
from crossrig_tasks.benchmark.results.metrics import OF_MODULES
from crossrig_tasks.benchmark.results.series import DataPoint, SeriesKey, data_points

RECENT = 30
"""A step is recent while the series has at most this many results after it."""


class ChartCommit(msgspec.Struct):
    id: str
    subject: str
    time: int | None


class ChartSeries(msgspec.Struct, kw_only=True):
    key: str
    name: str
    metric: str
    unit: str
    better: str
    device: str
    model: str
    batch: int | None
    emulated: bool
    at: list[int]
    values: list[float]
    segments: list[Segment]
    """Their bounds are places in `at`, as are those of `settings` and `dirty`."""
    settings: list[tuple[int, str]]
    """The machine and the environment, at first and at each change."""
    dirty: list[int]
    failures: list[int]
    recent: float
    """The last level over the one before the recent steps, less one."""


class Point(NamedTuple):
    value: float
    setting: str
    dirty: bool


def commits_of(history: Sequence[Published], order: Sequence[str] | None) -> list[ChartCommit]:
    """With no `order`, by their dates."""
    known = {one.results.commit or "": one for one in sorted(history, key=lambda one: bool(one.commit_time))}

    def age(commit: str) -> tuple[float, int, str]:
        one = known[commit]
        return one.commit_time or 0, one.commit_depth, one.results.date or ""

    ids = sorted(known, key=age) if order is None else [commit for commit in order if commit in known]
    return [ChartCommit(commit, known[commit].subject, known[commit].commit_time) for commit in ids]


def series_in(history: Sequence[Published], commits: Sequence[ChartCommit]) -> list[ChartSeries]:
    """What fails comes first, and then what has changed most of late: regressions, and then improvements."""
    places = {commit.id: at for at, commit in enumerate(commits)}
    points: dict[SeriesKey, dict[int, list[Point]]] = {}
    latest: dict[SeriesKey, DataPoint] = {}
    failures: dict[tuple[str, str | None], set[int]] = {}
    for one in sorted(history, key=lambda one: (places[one.results.commit or ""], one.results.date or "")):
        at = places[one.results.commit or ""]
        for reading in data_points(one.results):
            if reading.value is not None:
                latest[reading.key] = reading
                point = Point(reading.value, _setting(reading), one.results.dirty)
                points.setdefault(reading.key, {}).setdefault(at, []).append(point)
        for failed in (entry for entry in one.results.benchmarks if entry.status == "failed"):
            failures.setdefault((failed.label or failed.id, one.results.device), set()).add(at)
    found = [
        _series(last, points[key], failures.get((last.entry.label or last.entry.id, last.device), set()))
        for key, last in latest.items()
    ]
    return sorted(found, key=_rank)


def never_timed(history: Sequence[Published], commits: Sequence[ChartCommit]) -> list[str]:
    """What fails in a device's latest results, and has no series to show that."""
    places = {commit.id: at for at, commit in enumerate(commits)}
    files = sorted((one.results for one in history if one.results.benchmarks), key=lambda one: places[one.commit or ""])
    latest = {results.device: results.commit for results in files}
    entries = [(results, entry) for results in files for entry in results.benchmarks]
    timed = {(results.device, one.label or one.id) for results, one in entries if one.median_ns or one.metrics}
    return sorted(
        {
            f"{one.name} on {results.device}"
            for results, one in entries
            if one.status == "failed"
            and results.commit == latest[results.device]
            and (results.device, one.label or one.id) not in timed
        }
    )


def _setting(reading: DataPoint) -> str:
    if reading.metric in OF_MODULES:
        return ", ".join(f"{name} {version}" for name, version in reading.entry.tools.items())
    return f"{reading.results.device_description or reading.results.device}; {reading.environment}"


def _series(last: DataPoint, by_commit: dict[int, list[Point]], failures: set[int]) -> ChartSeries:
    """A commit that was measured several times counts once, by the median. A clean tree's results come first."""
    groups = [[point for point in its if not point.dirty] or its for its in by_commit.values()]
    values = [median(point.value for point in its) for its in groups]
    settings = [its[-1].setting for its in groups]
    is_exact = last.metric in OF_MODULES or min(values) <= 0  # Noise is judged on logarithms.
    levels = exact_segments(values) if is_exact else segments(values)
    before = next(level for level in levels if level.end >= len(values) - RECENT)
    return ChartSeries(
        key="|".join(last.key),
        name=last.entry.name,
        metric=last.metric,
        unit=last.reading.unit,
        better=last.reading.better,
        device=last.device or "",
        model=getattr(last.entry, "model", None) or "",
        batch=getattr(last.entry, "batch", None),
        emulated=last.results.emulated and bool(last.device),
        at=list(by_commit),
        values=values if is_exact or last.reading.exact else [float(f"{value:.5g}") for value in values],
        segments=levels,
        settings=[(at, text) for at, text in enumerate(settings) if not at or text != settings[at - 1]],
        dirty=[at for at, its in enumerate(groups) if its[-1].dirty],
        failures=sorted(failures - by_commit.keys())
        if last.metric == "time" or getattr(last.entry, "is_untimed", False)
        else [],
        recent=(levels[-1].level - before.level) / (abs(before.level or levels[-1].level) or 1),
    )


def _rank(one: ChartSeries) -> tuple[object, ...]:
    failing = bool(one.failures) and one.failures[-1] > one.at[-1]
    stepped = one.at[one.segments[-1].start] if len(one.segments) > 1 else -1
    is_worse = one.recent < 0 if one.better == "higher" else one.recent > 0
    return not failing, not is_worse, -abs(one.recent), -stepped, one.metric != "time", one.name
