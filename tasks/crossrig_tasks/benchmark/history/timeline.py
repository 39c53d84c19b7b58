"""A history's results by series and by commit. They are gathered file by file, since there may be millions."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from crossrig_tasks.benchmark.history.store import Published
from crossrig_tasks.benchmark.results.metrics import COMPILE_TIME
from crossrig_tasks.benchmark.results.records import Benchmark, Results
from crossrig_tasks.benchmark.results.series import DataPoint, SeriesKey, data_points

_MISSED_RUNS = 3
_UNKNOWN_GAP = 10


class TimelineCommit(NamedTuple):
    id: str
    subject: str
    time: int | None


class SeriesHistory(NamedTuple):
    """Each array has an item for each commit and machine that measured it, the oldest first."""

    latest: DataPoint
    at: Any
    """Places in the timeline's commits."""
    values: Any
    machines: Any
    """Places in the timeline's settings, as are `environments`."""
    environments: Any
    dirty: Any


class TaskHistory(NamedTuple):
    """One benchmark task on one device."""

    tried: set[str]
    """The commits at which it ran or failed."""
    failures: dict[str, dict[str, Benchmark]]
    """By the id of a series, or of the whole task, and then by commit."""


class _File(NamedTuple):
    commit: str
    date: str
    device: str
    machine: int
    dirty: bool


class _Column:
    def __init__(self, first: DataPoint) -> None:
        self.latest, self.age = first, (0, 0, "")
        self.files, self.values, self.environments = array("i"), array("d"), array("i")


class Timeline:
    def __init__(self, history: Iterable[Published], order: Sequence[str] | None) -> None:
        """`order` has commits' ids, the oldest first. If it lacks one that has results, dates order them all."""
        self.tasks: dict[tuple[str, str], TaskHistory] = {}
        """By label and device."""
        self.models: dict[str, str] = {}
        """By the ids of their modules."""
        self._settings: dict[str, int] = {}
        self._files: list[_File] = []
        self._columns: dict[SeriesKey, _Column] = {}
        known: dict[str, tuple[tuple[int, int, str], TimelineCommit]] = {}
        for one in history:
            commit, age = one.results.commit or "", (one.commit_time or 0, one.commit_depth, one.results.date or "")
            if one.commit_time or commit not in known:
                known[commit] = age, TimelineCommit(commit, one.subject, one.commit_time)
            self._add(one.results, age)
        ids = [commit for commit in order or () if commit in known]
        ids = ids if len(ids) == len(known) else sorted(known, key=known.__getitem__)
        self.commits = [known[commit][1] for commit in ids]
        self.places = {commit: at for at, commit in enumerate(ids)}
        self.devices = {
            device: np.unique([self.places[file.commit] for file in self._files if file.device == device])
            for device in {file.device for file in self._files}
        }
        """The commits at which each has results."""
        self.settings = [text.partition("\0")[0] for text in self._settings]
        self.series = dict(self._in_order())

    def has_stopped(self, places: Sequence[int], device: str) -> bool:
        """Whether what was measured at these commits has since missed three of its usual runs on its device."""
        published = self.devices[device]
        turns = np.searchsorted(published, np.unique(places)[-10:])
        gap = np.diff(turns).max() if len(turns) > 1 else _UNKNOWN_GAP
        return bool(len(published) - 1 - turns[-1] >= _MISSED_RUNS * gap)

    def _add(self, results: Results, age: tuple[int, int, str]) -> None:
        commit, file = results.commit or "", len(self._files)
        machine = self._setting(f"{results.device_description or results.device}\0{results.device_fingerprint}")
        self._files.append(_File(commit, results.date or "", results.device, machine, results.dirty))
        small = Results(commit=commit, device=results.device, emulated=results.emulated, benchmarks=())
        for point in data_points(results):
            if point.value is not None:
                column = self._columns.get(key := point.key) or self._columns.setdefault(key, _Column(point))
                column.files.append(file)
                column.values.append(point.value)
                column.environments.append(self._setting(_tools(point) if point.is_of_a_module else point.environment))
                if age >= column.age:
                    column.latest, column.age = DataPoint(point.metric, point.value, point.entry, small), age
        for entry in (one for one in results.benchmarks if one.status in ("ran", "failed")):
            if not (task := self.tasks.get(name := (entry.label or entry.id, results.device))):
                task = self.tasks[name] = TaskHistory(set(), {})
            task.tried.add(commit)
            if entry.status == "failed":
                reason = f"{entry.reason}, with uncommitted changes" if results.dirty else entry.reason
                task.failures.setdefault(entry.id, {})[commit] = msgspec.structs.replace(entry, reason=reason)
            if entry.module and entry.model:
                self.models[entry.module] = entry.model

    def _setting(self, text: str) -> int:
        return self._settings.setdefault(text, len(self._settings))

    def _in_order(self) -> Iterable[tuple[SeriesKey, SeriesHistory]]:
        places = np.array([self.places[one.commit] for one in self._files], int)
        machines, dirty = (np.array([getattr(one, name) for one in self._files], int) for name in ("machine", "dirty"))
        dates = np.argsort(np.argsort([one.date for one in self._files]))
        for key, column in self._columns.items():
            files = np.array(column.files)
            # A module's size goes by its compiler, and the results of every device repeat it.
            own = machines[files] * (key[1] == COMPILE_TIME or not column.latest.is_of_a_module)
            order = np.lexsort((dates[files], own, places[files]))
            parts = (places[files], np.array(column.values), own, np.array(column.environments), dirty[files])
            yield key, _once_for_each_commit(SeriesHistory(column.latest, *(part[order] for part in parts)))


def _tools(point: DataPoint) -> str:
    return ", ".join(f"{name} {version}" for name, version in point.entry.tools.items())


def _once_for_each_commit(series: SeriesHistory) -> SeriesHistory:
    """A commit that one machine measured several times counts by the median. A clean tree's results come first."""
    ends = np.flatnonzero(np.append((np.diff(series.at) != 0) | (np.diff(series.machines) != 0), True))
    starts, values, dirty = np.append(0, ends[:-1] + 1), series.values[ends], series.dirty[ends]
    for group in np.flatnonzero(starts < ends):
        own = slice(starts[group], ends[group] + 1)
        dirty[group] = series.dirty[own].min()
        measured = series.values[own][series.dirty[own] == dirty[group]]
        values[group] = measured[0] if (measured == measured[0]).all() else np.median(measured)
    return SeriesHistory(
        series.latest, series.at[ends], values, series.machines[ends], series.environments[ends], dirty
    )
