"""The identity of the host programs that a task names under `tools`."""

import os
import shlex
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from crossrig.cancel import Cancel
from crossrig.errors import CrossrigError
from crossrig.files.index import Seen, hash_text
from crossrig.graph.linking import readable
from crossrig.graph.task import Task
from crossrig.plugins.records import Absent
from crossrig.workspace import Workspace

_ANSWER_SECONDS = 30


class Tool(NamedTuple):
    identity: str
    files: dict[str, Seen | None]


class Tools:
    def __init__(self, workspace: Workspace, cancel: Cancel) -> None:
        self._workspace = workspace
        self._cancel = cancel
        self._answers: dict[tuple[str, ...], str] = {}

    def identify(self, tool: str, task: Task, search_path: str) -> Tool | Absent:
        """The program's content, and what it prints if `tool` gives it arguments, as in `cc --version`."""
        try:
            name, *arguments = shlex.split(tool)
        except ValueError as error:
            raise CrossrigError(f'the tool "{tool}" is not a command: {error}') from None
        index = self._workspace.index
        folder = index.prefix + task.folder
        for entry in [""] if "/" in name else search_path.split(os.pathsep):
            path = os.path.normpath(os.path.join(folder, entry, name))
            if self._built_for(task, path):
                return Tool("a dependency's output", {})
            if os.access(path, os.X_OK) and os.path.isfile(path):
                # What a link says may be an absolute path, so only what it leads to is keyed.
                seen = index.see(path)
                content = seen[1].partition("->")[0] if seen else ""
                return Tool(content + self._ask(folder, path, *arguments) if arguments else content, {path: seen})
        return Absent(f'needs "{name}", which is not {"an executable file" if "/" in name else "on PATH"}')

    def _built_for(self, task: Task, path: str) -> bool:
        """Then it is keyed with the dependency, and may not have been restored yet."""
        prefix, tasks = self._workspace.index.prefix, self._workspace.plan.tasks
        owner = self._workspace.sources.claims.owner(path[len(prefix) :]) if path.startswith(prefix) else None
        return owner is not None and owner.label in readable(task, tasks, lambda dep: not dep.outputs)

    def _ask(self, folder: str, *argv: str) -> str:
        """In the task's folder, since a version manager's shim may answer by folder."""
        from crossrig.executors.process import Processes

        if (folder, *argv) not in self._answers:
            said = bytearray()
            where = Path(folder) if os.path.isdir(folder) else self._workspace.root
            with closing(Processes(self._cancel)) as processes:
                exit_ = processes.run(argv, where, dict(os.environ), said.extend, timeout=_ANSWER_SECONDS)
            if exit_.code is None:
                raise CrossrigError(f'its tool "{shlex.join(argv)}" {exit_.problem}')
            self._answers[folder, *argv] = hash_text(repr((exit_.code, said)))
        return self._answers[folder, *argv]
