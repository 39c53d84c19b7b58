"""What each task has left among its outputs in this checkout. Only these files may be removed without asking."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from crossrig.files.digests import hash_text
from crossrig.files.globs import covered, parse_globs
from crossrig.files.removal import remove_path
from crossrig.files.state_file import read_state_file, write_state_file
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
        self._folder = workspace.state / "outputs"

    def get(self, label: str) -> OutputRecord:
        return _read(self._path(label)) or OutputRecord(label, {})

    def all(self) -> list[OutputRecord]:
        return list(filter(None, map(_read, self._folder.glob("*"))))

    def put(self, task: Task, outputs: Contents) -> None:
        """Note that crossrig has put these in the workspace, in place of all else that the task's patterns cover."""
        if not outputs:
            return
        earlier, globs = self.get(task.label).by_mode, parse_globs(task.folder, task.outputs)
        by_mode = self._existing(earlier, lambda path: path in outputs or covered(globs, path))
        mode = task.mode or self._workspace.mode
        by_mode[mode] = by_mode.get(mode, {}) | outputs
        if by_mode != earlier:
            write_state_file(self._path(task.label), (task.label, by_mode))

    def forget(self, label: str, paths: Collection[str]) -> None:
        """Forget these, and those that are gone, so that a later file at the same path is not taken for the task's."""
        if by_mode := self._existing(self.get(label).by_mode, paths.__contains__):
            write_state_file(self._path(label), (label, by_mode))
        else:
            remove_path(self._path(label))

    def _existing(self, by_mode: dict[str | None, Contents], but: Callable[[str], bool]) -> dict[str | None, Contents]:
        prefix = self._workspace.index.prefix
        return {
            mode: left
            for mode, files in by_mode.items()
            if (left := {path: files[path] for path in files if not but(path) and os.path.lexists(prefix + path)})
        }

    def _path(self, label: str) -> Path:
        return self._folder / hash_text(label)[:32]


def _read(path: Path) -> OutputRecord | None:
    found = read_state_file(path)
    return OutputRecord(*found) if isinstance(found, tuple) else None
