"""Recording a run in which every task was a cache hit, for the fast path to repeat."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from typing import TextIO

from crossrig import machine
from crossrig.cache.action_cache import ActionCache
from crossrig.cache.blobs import BlobStore
from crossrig.cli.fast_path import FastPath, Restorable
from crossrig.engine.up_to_date import recorded_hit
from crossrig.files.globs import join_path
from crossrig.files.observations import Observation, absent_observation, files_observation
from crossrig.files.observer import Observer
from crossrig.files.snapshot import ANSWER
from crossrig.files.stamps import stamp_of
from crossrig.graph.workspace import PLAN, Workspace
from crossrig.model.content import Contents, digest_in, is_executable, is_plain_file
from crossrig.model.events import Event, Finished, RunFinished, RunStarted, Status
from crossrig.model.labels import HOST
from crossrig.model.units import format_duration
from crossrig.plugins.loading import loaded_code
from crossrig.plugins.workspace_plugins import FOLDER as PLUGINS
from crossrig.report.files import JUNIT
from crossrig.report.terminal.listener import Terminal

_OWN_FILES = (".crossrig/history", ".crossrig/handover.json", JUNIT)
"""When another run changes one of these, the engine has something to write again."""
_BUILD = "build"
"""Where the links to an editor's files are made after each run."""


class _Text(io.StringIO):
    def isatty(self) -> bool:
        return sys.stdout.isatty()


class FastPathRecorder:
    """A listener. A notice may not be true the next time, so a run that has one is not recorded."""

    def __init__(self, fast_path: FastPath, workspace: Workspace, terminal: Callable[[TextIO], Terminal]) -> None:
        self._invocation = fast_path.invocation
        self._workspace = workspace
        self._terminal = terminal
        self._events: list[Event] = []
        self._repeatable = not workspace.plugins.follow_runs()

    def __call__(self, event: Event) -> None:
        is_hit = isinstance(event, Finished) and event.outcome.status == Status.CACHED
        self._repeatable &= is_hit or isinstance(event, RunStarted | RunFinished)
        if self._repeatable:
            self._events.append(event)

    def save(self) -> None:
        """Call this when the run's reports have been written."""
        if self._repeatable and isinstance(end := self._events[-1], RunFinished) and not end.interrupted:
            with suppress(OSError):
                self._save(end)

    def _save(self, end: RunFinished) -> None:
        snapshot, tasks = self._workspace.snapshot, self._workspace.plan.tasks
        hits = {one.label: found for one in end.outcomes if (found := recorded_hit(snapshot, one.label))}
        if len(hits) < len(end.outcomes) or not (plan := snapshot.peek(PLAN)):
            return
        if any(hit.environment != HOST for hit, _ in hits.values()):
            return
        if (others := self._observe_the_rest()) is None:
            return
        cache = ActionCache(machine.cache_folder())
        entries = [cache.entry_path(hit.key) for hit, _ in hits.values()]
        restorable: Restorable = {}
        for label, (hit, _) in hits.items():
            restorable |= _restorable(hit.restorable, tasks[label].folder, cache.blobs)
        observations = dict.fromkeys(chain(plan[1], *(found[1] for found in hits.values()), others))
        value = (self._invocation, *self._printed(end), entries, restorable)
        snapshot.put(ANSWER, value, tuple(observations))
        snapshot.save()

    def _printed(self, end: RunFinished) -> tuple[bytes, bytes]:
        """What comes before the run's duration, and after it."""
        text = _Text()
        with closing(self._terminal(text)) as terminal:
            for event in self._events:
                terminal(event)
        printed = text.getvalue().encode(sys.stdout.encoding, "backslashreplace")
        before, _, after = printed.rpartition(format_duration(end.seconds).encode())
        return before, after

    def _observe_the_rest(self) -> Sequence[Observation] | None:
        """What is installed, and the files that every run writes."""
        observer = Observer(self._workspace.index)
        observer.states([*loaded_code(), *_entry_point_files(observer)])
        observer.listing(PLUGINS)
        for name in observer.listing(_BUILD)[2]:
            observer.watch(join_path(_BUILD, name))
        # They have only just been written, but each is replaced whole, and so gets another inode.
        paths = {path: observer.index.prefix + path for path in _OWN_FILES}
        stamps = {path: stamp_of(os.lstat(absolute)) for path, absolute in paths.items() if os.path.lexists(absolute)}
        if stamps:
            observer.add(files_observation(stamps))
        if absent := sorted(paths.keys() - stamps.keys()):
            observer.add(absent_observation(absent))
        return observer.observations()


def _restorable(files: Contents, package: str, blobs: BlobStore) -> Restorable:
    """A log or a report lies outside the package."""
    if not all(map(is_plain_file, files.values())):
        return {}
    prefix = join_path(package, "")
    return {
        path: (digest, blobs.path(digest), is_executable(content), package if path.startswith(prefix) else "")
        for path, content in files.items()
        if (digest := digest_in(content))
    }


def _entry_point_files(observer: Observer) -> Iterator[str]:
    for folder in map(os.path.abspath, sys.path):
        for name in observer.listing(folder)[1]:
            if name.endswith((".dist-info", ".egg-info")):
                yield f"{folder}/{name}/entry_points.txt"
