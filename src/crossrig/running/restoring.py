"""Making sure that outputs which are known by digest are really in the workspace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from crossrig.cache.entry import Entry
from crossrig.cache.outputs import OutputFiles
from crossrig.cache.store import Damaged, Store, Withdrawn
from crossrig.cancel import Cancel
from crossrig.errors import CrossrigError
from crossrig.files.removal import remove
from crossrig.locks import open_locks
from crossrig.protocol.testing import report_path
from crossrig.running.log import log_path
from crossrig.running.step import Step
from crossrig.workspace import Workspace


class DependencyDamaged(CrossrigError):
    """A dependency was taken as a hit, but its outputs cannot be restored."""


class Restorer:
    """A task's lock is held alone to write its outputs, and shared to read them."""

    def __init__(self, workspace: Workspace, store: Store, cancel: Cancel) -> None:
        self.locks = open_locks(workspace.state / "lock")
        self._index = workspace.index
        self._store = store
        self._cancel = cancel

    def in_place(self, step: Step, entry: Entry) -> bool:
        return not self._records_to_restore(step, entry) and OutputFiles(self._index, step.task).scan() == entry.outputs

    def restore_if_quick(self, step: Step, entry: Entry) -> bool:
        if self._store.is_afar(entry) or not self._store.is_small(entry) or not self.locks.acquire(step.task.label):
            return False
        try:
            self.restore(step, entry)
        finally:
            self.locks.release(step.task.label)
        return True

    def restore(self, step: Step, entry: Entry) -> None:
        """The caller holds the task's lock alone. Another run may have restored them since it last looked."""
        self._index.distrust_beneath(step.task.folder)
        files, records = OutputFiles(self._index, step.task), self._records_to_restore(step, entry)
        try:
            self._store.gather(entry)
            if files.scan() != entry.outputs:
                files.restore(entry, self._store)
            for path, digest in records.items():
                remove(self._index.prefix + path)
                os.makedirs(os.path.dirname(self._index.prefix + path), exist_ok=True)
                self._store.extract(entry, digest, self._index.prefix + path)
        except Damaged as damage:
            raise DependencyDamaged(damage_warning(step, damage)) from None

    @contextmanager
    def reading(self, deps: Sequence[Step]) -> Iterator[None]:
        """Have these tasks' outputs in place, and keep other runs from replacing them.

        They come dependencies first, so that all runs take locks in one order.
        """
        with ExitStack() as held:
            for dep in deps:
                if dep.outputs:
                    self._share(dep)
                    held.callback(self.locks.release, dep.task.label)
            yield

    def _share(self, dep: Step) -> None:
        label, files = dep.task.label, OutputFiles(self._index, dep.task)
        while True:
            if self.locks.acquire(label, shared=True):
                with ExitStack() as unless_in_place:
                    unless_in_place.callback(self.locks.release, label)
                    if files.scan() == dep.outputs:
                        unless_in_place.pop_all()
                        return
                # Never wait to hold it alone: another reader may restore it first, and then keep it for long.
                if self.locks.acquire(label):
                    try:
                        self._restore_dependency(dep, files)
                    finally:
                        self.locks.release(label)
                    continue
            self._cancel.sleep(0.01)

    def _restore_dependency(self, dep: Step, files: OutputFiles) -> None:
        try:
            if dep.entry:
                files.restore(dep.entry, self._store)
        except Damaged as damage:
            raise DependencyDamaged(damage_warning(dep, damage)) from None
        if path := files.difference(dep.outputs):
            raise CrossrigError(
                f"something else changed {path}, among the outputs of {dep.task.label}, during this run"
            )

    def _records_to_restore(self, step: Step, entry: Entry) -> dict[str, str]:
        """Its log and its report, unless they are in place."""
        records = ((log_path, entry.log), (report_path, entry.report))
        wanted = {where(step.task.label): digest for where, digest in records if digest}
        return {
            path: digest for path, digest in wanted.items() if not (seen := self._index.see(path)) or seen[1] != digest
        }


def damage_warning(step: Step, damage: Damaged) -> str:
    if isinstance(damage, Withdrawn):
        return str(damage)
    return f"The cache is damaged for {step.task.label}: {damage}. It runs again."
