"""Cleaning each task in turn, under the lock that a run holds while it writes or reads that task's files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial

from crossrig import machine
from crossrig.cache.action_cache import ActionCache
from crossrig.cleaning.declarations import Declarations
from crossrig.cleaning.outputs import Output, output_removal, recorded_outputs
from crossrig.cleaning.removal import Removal, remove
from crossrig.cleaning.scratch_folders import (
    ScratchFolder,
    find_scratch_folders,
    first_release_removal,
    scratch_removal,
)
from crossrig.engine.last_runs import LastRuns
from crossrig.engine.output_records import OutputRecords
from crossrig.engine.trash import last_cached_outputs
from crossrig.files.locks import open_locks
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import CrossrigError


class Cleaner:
    def __init__(self, workspace: Workspace, chosen: Collection[str]) -> None:
        self._workspace = workspace
        self._chosen = chosen
        self._declarations = Declarations(workspace)
        self._records = OutputRecords(workspace)
        self._last_runs = LastRuns(workspace.state)
        self._cache = ActionCache(machine.cache_folder())
        self._outputs: dict[str, list[Output]] = defaultdict(list)
        self._scratch: dict[str, list[ScratchFolder]] = defaultdict(list)
        for record in self._records.all():
            for output in recorded_outputs(record, self._declarations):
                if not output.owner or output.label in chosen:
                    self._outputs[output.label].append(output)
        for scratch in find_scratch_folders(workspace.root):
            if scratch.label in chosen or self._is_stale(scratch):
                self._scratch[scratch.label].append(scratch)

    def clean(self, cancel: Cancel, note: Callable[[str], object], *, dry: bool) -> Iterator[Removal]:
        """Each is given once it has been carried out. A dry run waits for no lock."""
        if self._workspace.git.unreadable:
            raise CrossrigError("This is a git repository, but git is not on PATH to say which files it tracks.")
        labels = {*self._chosen, *self._outputs, *self._scratch}
        # A task whose outputs another has taken over comes last, so that its record is found empty.
        makers = {output.maker for outputs in self._outputs.values() for output in outputs}
        for label in (*sorted(labels), *sorted(makers - labels)):
            cancel.check()
            yield from self._removals(label) if dry else self._clean_task(label, cancel, note)
        earlier = first_release_removal(self._workspace.root)
        if not dry:
            remove(self._workspace.root, earlier)
        yield earlier

    def close(self) -> None:
        self._records.close()

    def _clean_task(self, label: str, cancel: Cancel, note: Callable[[str], object]) -> list[Removal]:
        locks, tasks = open_locks(self._workspace.state / "lock"), self._workspace.plan.tasks
        sharing = [task.label for task in tasks.values() if task.scratch_of == label] if self._scratch[label] else []
        with ExitStack() as held:
            for name in (label, *sharing):
                waiting = partial(note, f"Waiting for another run that is using {name}.")
                held.enter_context(locks.hold(name, cancel, waiting=waiting))
            removals = list(self._removals(label))
            for removal in removals:
                remove(self._workspace.root, removal)
            self._records.forget(label, {path for removal in removals if removal.stale for path in removal.kept})
        return removals

    def _removals(self, label: str) -> Iterator[Removal]:
        # A run that held the lock may have made more.
        outputs = [*self._outputs[label], *recorded_outputs(self._records.get(label), self._declarations)]
        if label in self._chosen and not (task := self._workspace.plan.tasks[label]).overwrite_tracked:
            cached = last_cached_outputs(self._last_runs, self._cache, label) if task.outputs else {}
            outputs += [Output(*item, label, task) for item in cached.items() if self._owner(item[0]) == label]
            declared = (output for output in outputs if output.owner and output.label == label)
            yield output_removal(self._workspace, label, declared, stale=False)
        if stale := [output for output in outputs if not output.owner]:
            yield output_removal(self._workspace, label, stale, stale=True)
        for scratch in self._scratch[label]:
            yield scratch_removal(self._workspace.root, scratch, stale=self._is_stale(scratch))

    def _owner(self, path: str) -> str | None:
        task = self._declarations.owner(path, None)
        return task.label if task else None

    def _is_stale(self, scratch: ScratchFolder) -> bool:
        return not self._declarations.has_scratch(scratch.label, scratch.mode)
