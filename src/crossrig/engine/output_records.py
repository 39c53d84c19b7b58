"""What each task has left among its outputs in this checkout. Only these files may be removed without asking."""

import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from crossrig.files.globs import covered, parse_globs
from crossrig.files.record_log import RecordLog
from crossrig.graph.workspace import Workspace
from crossrig.model.content import Contents
from crossrig.model.task import Task


class OutputRecord(NamedTuple):
    label: str
    by_mode: dict[str | None, Contents]
    """It keeps the files of the task's other modes, and those that it no longer declares, while they exist."""

    @property
    def contents(self) -> Contents:
        return {path: content for files in self.by_mode.values() for path, content in files.items()}


class OutputRecords:
    """A record is changed only under its task's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._log = RecordLog(workspace.state, "outputs")

    def get(self, label: str) -> OutputRecord:
        return OutputRecord(label, self._log.get(label) or {})

    def all(self) -> list[OutputRecord]:
        return [OutputRecord(*item) for item in self._log.items().items()]

    def put(self, task: Task, outputs: Contents) -> None:
        """Note that crossrig has put these in the workspace, in place of all else that the task's patterns cover."""
        if not outputs:
            return
        earlier, globs = self.get(task.label).by_mode, parse_globs(task.folder, task.outputs)
        by_mode = self._existing(earlier, lambda path: path in outputs or covered(globs, path))
        mode = task.mode or self._workspace.mode
        by_mode[mode] = by_mode.get(mode, {}) | outputs
        if by_mode != earlier:
            self._log.put(task.label, by_mode)

    def forget(self, label: str, paths: Collection[str]) -> None:
        """Forget these, and those that are gone, so that a later file at the same path is not taken for the task's."""
        self._log.put(label, self._existing(self.get(label).by_mode, paths.__contains__) or None)

    def close(self) -> None:
        self._log.close()

    def _existing(self, by_mode: dict[str | None, Contents], but: Callable[[str], bool]) -> dict[str | None, Contents]:
        prefix = self._workspace.index.prefix
        return {
            mode: left
            for mode, files in by_mode.items()
            if (left := {path: files[path] for path in files if not but(path) and os.path.lexists(prefix + path)})
        }
