"""The files of the workspace that a task's `tools` and program may be."""

import os

from crossrig.engine.tools import LINKED
from crossrig.engine.variables import all_variables
from crossrig.graph.workspace import Workspace
from crossrig.model.task import Task


def program_paths(workspace: Workspace, task: Task) -> set[str]:
    """Relative to the root, whether or not they exist."""
    paths, prefix = set(task.program.values()), workspace.index.prefix
    if task.tools:
        variables = {"PATH": os.environ.get("PATH", "")} | all_variables(task, os.environ)
        for tool in (text.removesuffix("?") for text in task.tools):
            if tool.startswith(LINKED):
                paths.add(os.path.join(prefix, tool.removeprefix(LINKED)))
                continue
            for name in variables.get(tool[1:], "").split() if tool.startswith("$") else tool.split()[:1]:
                entries = [""] if "/" in name else variables["PATH"].split(os.pathsep)
                paths.update(os.path.join(prefix + task.folder, entry, name) for entry in entries)
    return {path.removeprefix(prefix) for path in map(os.path.normpath, paths) if path.startswith(prefix)}
