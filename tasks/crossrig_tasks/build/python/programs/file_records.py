"""From a recording of test files' sessions to a record for each."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from crossrig_tasks.build.python.programs.python_snapshot import DISTRIBUTIONS, MODULE, PythonSnapshot
from crossrig_tasks.program_api.incremental.records import Dependency, Record, make_record
from crossrig_tasks.program_api.tracing.accesses import LIST, MARK, MOVE, READ, STAT, WRITE, Access, Recording

Summary = Mapping[str, Any]
"""What a session says of its own imports."""

_physical = functools.cache(os.path.realpath)


class FileRecorder:
    """`summaries` has one for each session, by its number; or None if the session could not account for its imports."""

    def __init__(self, snapshot: PythonSnapshot, recording: Recording, summaries: Mapping[int, Summary | None]) -> None:
        self._snapshot, self._summaries, self._processes = snapshot, summaries, recording.processes
        self._accesses: dict[str, list[Access]] = {}
        for access in recording.accesses:
            self._accesses.setdefault(access.marker.partition(" ")[0], []).append(access)
        written = {path for kind, path, *_ in recording.accesses if kind in (WRITE, MOVE)}
        self._written = {path for path in written if not snapshot.places.is_ignored(path)}
        self._written_folders = set(map(os.path.dirname, self._written))
        modules = {_physical(path) for one in summaries.values() if one for path, _ in one["modules"]}
        snapshot.outline(path for path in modules if not snapshot.places.is_ignored(path))

    def record(self, number: int, definition: str, cases: list[Any], problem: str) -> Record:
        snapshot, summary, own = self._snapshot, self._summaries[number], self._accesses.get(str(number), [])
        # The first process imports pytest for all the sessions.
        accesses = [*self._accesses.get("", ()), *own]
        sessions = {0, *(access.process for access in own[:1] if access.kind == MARK)}
        activities = ("search", "import") if summary else ("search",)
        accesses = [one for one in accesses if not (one.process in sessions and _is_accounted_for(one, activities))]
        finer = set()
        for kind, path in self._imports(summary) if summary else ():
            if kind in (READ, LIST):
                accesses.append(Access(kind, path, 0))
            else:
                finer.add(Dependency(kind, snapshot.places.name(path), snapshot.state(kind, path)))
        record = make_record(snapshot, definition, accesses, cases, problem)
        return record._replace(dependencies=record.dependencies | finer)

    def _imports(self, summary: Summary) -> Iterator[tuple[str, str]]:
        """Only the recorder knows how a file or a folder was before the run wrote to it."""
        snapshot, is_ignored = self._snapshot, self._snapshot.places.is_ignored
        for path, lines in summary["modules"]:
            if not is_ignored(path := _physical(path)):
                yield READ if self._was_written(path) else snapshot.kind_for(path, lines), path
        for kind, folder, name in _searches(summary["lookups"], summary["scanned"]):
            if folder in self._written_folders or self._was_written(folder):
                yield LIST, folder
            elif not is_ignored(folder):
                yield kind, os.path.join(folder, name) if name else folder

    def _was_written(self, path: str) -> bool:
        return path in self._written or self._snapshot.origin(path) != path


def _searches(lookups: Iterable[str], scanned: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    for folder, _, name in (path.rpartition("/") for path in lookups):
        yield MODULE, _physical(folder), name
    for folder in scanned:
        yield DISTRIBUTIONS, _physical(folder), ""


def _is_accounted_for(access: Access, activities: Sequence[str]) -> bool:
    """A marker holds for all of a process's threads, so it excuses only the path that it names."""
    activity, _, path = access.marker.partition(" ")[2].partition(" ")
    if activity not in activities or access.kind not in (READ, STAT, LIST):
        return False
    path = _physical(path)
    return access.path == path or (
        activity == "search" and access.kind == STAT and os.path.dirname(access.path) == path
    )
