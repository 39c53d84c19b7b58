"""From a recording of test files' sessions to a record for each."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Optional

from crossrig_tasks.build.python.programs.python_snapshot import DISTRIBUTIONS, MODULE, PythonSnapshot
from crossrig_tasks.program_api.incremental.records import Dependency, Record, make_record
from crossrig_tasks.program_api.tracing.accesses import LIST, MOVE, READ, STAT, WRITE, Access, Recording

Summary = Mapping[str, Any]
"""What a session says of its own imports."""
_Lines = Optional[tuple[int, ...]]  # noqa: UP045 (an image's Python may be 3.9)

_physical = functools.cache(os.path.realpath)


class FileRecorder:
    """`summaries` has one for each session, by its number; or None if the session could not account for its imports.

    `shared` are the stages that came before the sessions were forked, and so count for them all.
    """

    def __init__(
        self,
        snapshot: PythonSnapshot,
        recording: Recording,
        summaries: Mapping[int, Summary | None],
        shared: Sequence[str],
    ) -> None:
        self._snapshot, self._summaries, self._shared_stages = snapshot, summaries, shared
        self._stages: dict[str, list[Access]] = {}
        for access in recording.accesses:
            self._stages.setdefault(access.marker.partition(" ")[0], []).append(access)
        written = {path for kind, path, *_ in recording.accesses if kind in (WRITE, MOVE)}
        self._written = {path for path in written if not snapshot.places.is_ignored(path)}
        self._written_folders = set(map(os.path.dirname, self._written))
        modules = {_physical(path) for one in summaries.values() if one for path, *_ in one["modules"]}
        snapshot.outline(path for path in modules if not snapshot.places.is_ignored(path))
        # Most of what one session depends on, the others do too.
        self._shared = functools.cache(self._shared_record)
        self._module = functools.cache(self._module_dependencies)
        self._search = functools.cache(self._search_dependencies)

    def record(self, number: int, definition: str, cases: list[Any], problem: str) -> Record:
        summary = self._summaries[number]
        shared, own = self._shared(bool(summary)), self._accesses(str(number), bool(summary))
        record = make_record(self._snapshot, definition, own, cases, problem or shared.problem)
        parts = [shared.dependencies]
        if summary:
            parts += (self._module(path, *map(_hashable, lines)) for path, *lines in summary["modules"])
            parts += (self._search(MODULE, *path.rpartition("/")[::2]) for path in summary["lookups"])
            parts += (self._search(DISTRIBUTIONS, folder, "") for folder in summary["scanned"])
        return record._replace(dependencies=record.dependencies.union(*parts), writes=record.writes | shared.writes)

    def _accesses(self, stage: str, has_summary: bool) -> Iterator[Access]:
        """Only the process that began the stage accounts for any of its accesses."""
        accesses = self._stages.get(stage, [])
        activities = ("search", "import") if has_summary else ("search",)
        return (one for one in accesses if one.process != accesses[0].process or not _is_accounted_for(one, activities))

    def _shared_record(self, has_summary: bool) -> Record:
        accesses = [one for stage in self._shared_stages for one in self._accesses(stage, has_summary)]
        return make_record(self._snapshot, "", accesses, [])

    def _module_dependencies(self, path: str, used: _Lines, seen: _Lines) -> frozenset[Dependency]:
        """Only the recorder knows how a file or a folder was before the run wrote to it."""
        if self._snapshot.places.is_ignored(path := _physical(path)):
            return frozenset()
        return self._on(READ if self._was_written(path) else self._snapshot.kind_for(path, used, seen), path)

    def _search_dependencies(self, kind: str, folder: str, name: str) -> frozenset[Dependency]:
        if (folder := _physical(folder)) in self._written_folders or self._was_written(folder):
            return self._on(LIST, folder)
        if self._snapshot.places.is_ignored(folder):
            return frozenset()
        return self._on(kind, os.path.join(folder, name) if name else folder)

    def _on(self, kind: str, path: str) -> frozenset[Dependency]:
        if kind in (READ, LIST):
            return make_record(self._snapshot, "", [Access(kind, path, 0)], []).dependencies
        return frozenset([Dependency(kind, self._snapshot.places.name(path), self._snapshot.state(kind, path))])

    def _was_written(self, path: str) -> bool:
        return path in self._written or self._snapshot.origin(path) != path


def _hashable(lines: list[int] | None) -> _Lines:
    return None if lines is None else tuple(lines)


def _is_accounted_for(access: Access, activities: Sequence[str]) -> bool:
    """A marker holds for all of a process's threads, so it excuses only the path that it names."""
    activity, _, path = access.marker.partition(" ")[2].partition(" ")
    if activity not in activities or access.kind not in (READ, STAT, LIST):
        return False
    path = _physical(path)
    return access.path == path or (
        activity == "search" and access.kind == STAT and os.path.dirname(access.path) == path
    )
