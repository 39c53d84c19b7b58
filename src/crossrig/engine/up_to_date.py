"""Tasks that were cache hits in an earlier run, and that no change has reached since. They are not resolved again."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import msgspec

from crossrig.cache.entry import CacheEntry
from crossrig.cache.outputs import OutputFiles, links_elsewhere
from crossrig.engine.context import RunContext
from crossrig.engine.records import Action, Provided, TaskResult
from crossrig.engine.restore import record_files
from crossrig.engine.variables import forwarded_names
from crossrig.files.atomic import write_atomically
from crossrig.files.conditions import VOLATILE_VARIABLES, conditions
from crossrig.files.digests import hash_text
from crossrig.files.observations import Observation, Observations, absent_observation, files_observation
from crossrig.files.observer import Observer
from crossrig.files.snapshot import Snapshot
from crossrig.files.stamps import stamp_of
from crossrig.graph.traversal import closure
from crossrig.model.content import Contents
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError
from crossrig.model.events import Outcome, Status
from crossrig.model.labels import HOST
from crossrig.model.task import Task

_decode_outcome = msgspec.msgpack.Decoder(Outcome).decode
_VOLATILE = dict.fromkeys(VOLATILE_VARIABLES, "")


class RecordedHit(NamedTuple):
    conditions: str
    selected: bool
    environment: str
    key: str
    digest: str
    """What it adds to its dependents' keys."""
    dependencies: tuple[str, ...]
    """What each of those added to its own."""
    outcome: bytes
    warnings: tuple[str, ...]
    restorable: Contents
    """Its files, if they are few and small, and nothing but their content has to be put back."""

    def decoded_outcome(self) -> Outcome:
        return _decode_outcome(self.outcome)


def recorded_hit(snapshot: Snapshot, label: str) -> tuple[RecordedHit, Observations] | None:
    """After a run, only those of its tasks have one that are up to date."""
    found = snapshot.peek(_record_name(label))
    return found and (RecordedHit._make(found[0]), found[1])


class UpToDate:
    def __init__(self, context: RunContext, deferred: Collection[str]) -> None:
        options = context.options
        self._deferred = deferred
        self._context = context
        self._snapshot = context.workspace.snapshot
        self._conditions = conditions(options.executor, options.sandbox, options.require_pinned, options.own_paths)
        # A hit is also uploaded, if the remote cache lacks it.
        uploads = options.remote and not options.remote.read_only
        self._usable = not (uploads or context.imported or options.temporary or context.executors.cluster())
        self._unchanged: dict[str, RecordedHit] = {}
        self._forced = str(context.cache.folder / "forced")
        """Written anew when `--force` may have changed an entry's outputs, since a record does not read its entry."""
        self._not_forced_since = _observe(self._forced)

    def find(self) -> dict[str, RecordedHit]:
        """Those that no other task of the run needs: neither they nor a task that depends on them has changed."""
        tasks = self._context.selection.tasks
        self._snapshot.begin()
        for label, task in tasks.items() if self._usable else ():
            if hit := self._unchanged_record(task):
                self._unchanged[label] = hit
        needed = closure(tasks, tasks.keys() - self._unchanged.keys())
        return {label: hit for label, hit in self._unchanged.items() if label not in needed}

    def is_contradicted_by(self, result: TaskResult) -> bool:
        """Whether an unchanged task had to run all the same, and gave its dependents something else."""
        hit = self._unchanged.get(result.outcome.label)
        return hit is not None and hit.digest != (result.provided and result.provided.digest)

    def record(self, results: Iterable[TaskResult], provided: Mapping[str, Provided]) -> None:
        """Only hits are recorded. What has just run is likely to be edited again, and has changed its own folder."""
        for result in results:
            action, label = result.action, result.outcome.label
            hit = self._unchanged.get(label)
            if hit and hit.key == result.outcome.key and result.outcome.status == Status.CACHED:
                continue
            self._snapshot.drop(_record_name(label))
            if self._context.options.force and result.outcome.status == Status.RAN and _has_stored_outputs(result):
                with suppress(OSError):
                    write_atomically(self._forced, b"")
            if action and result.outcome.status == Status.CACHED and (entry := provided[label].entry):
                with suppress(OSError, CrossrigError, UnicodeEncodeError):
                    self._record(action, entry, result.outcome, provided)

    def _unchanged_record(self, task: Task) -> RecordedHit | None:
        if not (found := recorded_hit(self._snapshot, task.label)) or not self._is_as_planned(task.label):
            return None
        context, hit = self._context, found[0]
        dependencies = tuple([one.digest for dep in task.deps if (one := self._unchanged.get(dep))])
        if (hit.conditions, hit.selected, hit.dependencies) != (
            self._conditions,
            context.is_selected(task),
            dependencies,
        ):
            return None
        if not self._snapshot.get(_record_name(task.label)) or not context.cache.mark_used(hit.key):
            return None
        try:  # No file says which images an engine has. It is asked once for each.
            return hit if _spell(context.executors.environment(task)) == hit.environment else None
        except (CrossrigError, OSError):
            return None

    def _is_as_planned(self, label: str) -> bool:
        context, task = self._context, self._context.selection.tasks[label]
        forced = (context.options.force or context.options.interactive) and context.is_selected(task)
        return not forced and label not in self._deferred and task is context.workspace.plan.tasks.get(label)

    def _record(self, action: Action, entry: CacheEntry, outcome: Outcome, provided: Mapping[str, Provided]) -> None:
        context, task = self._context, action.task
        if not self._is_as_planned(task.label):
            return
        inputs = context.workspace.inputs.record(task, action.inputs)
        if inputs is None or not self._usable or not _is_observable(action, entry):
            return
        if len(task.deps) != len(context.selection.tasks[task.label].deps):
            return  # It ran without those that were skipped.
        observer = context.machine.tool_observers.get(task.label) or Observer(context.workspace.index)
        observer.note(action.program_files)
        files: Contents = {}
        if context.wants_outputs(task, entry):
            files = entry.outputs | record_files(entry)
            OutputFiles(observer.index, task.folder, task.outputs).observe(observer, entry.outputs)
            observer.note_outputs(files)
        if (observations := observer.observations()) is not None:
            hit = RecordedHit(
                self._conditions,
                outcome.selected,
                _spell(action.environment),
                entry.key,
                provided[task.label].digest,
                tuple(provided[dep].digest for dep in task.deps),
                msgspec.msgpack.encode(outcome),
                entry.warnings,
                files if not (entry.modes or task.overwrite_tracked) and context.cache.is_small(entry) else {},
            )
            self._snapshot.put(_record_name(task.label), tuple(hit), (*inputs, *observations, self._not_forced_since))


def _record_name(label: str) -> str:
    return f"hit {label}"


def _has_stored_outputs(result: TaskResult) -> bool:
    return bool(result.outcome.selected and result.provided and result.provided.entry and result.provided.outputs)


def _observe(path: str) -> Observation:
    """For a file that is only ever replaced whole, and so gets another stamp however soon that is."""
    try:
        return files_observation({path: stamp_of(os.lstat(path))})
    except OSError:
        return absent_observation([path])


@cache
def _spell(environment: Environment) -> str:
    return HOST if environment.identity == HOST else hash_text(repr(environment))


def _is_observable(action: Action, entry: CacheEntry) -> bool:
    """Whether files, commands and conditions say all that its key was made of, but for its environment."""
    setup = action.setup
    return (
        (setup.device.stable if setup.device else not action.task.on_device)
        and not (setup.resources.gpus or setup.resources.device_files)
        and not forwarded_names(action.task, _VOLATILE)
        and not links_elsewhere(entry.outputs)
    )
