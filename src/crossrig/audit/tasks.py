"""The tasks of an audit: the selected ones, with their commands recorded."""

import os

from msgspec.structs import replace

from crossrig.files.digests import hash_text
from crossrig.graph.selection import Selection
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError
from crossrig.model.task import Task


def report_path(label: str) -> str:
    """Relative to the root. Each run has its own, so none finds another's."""
    return f".crossrig/audit/{os.getpid()}-{hash_text(label)[:16]}.json"


def with_audit(workspace: Workspace, selection: Selection) -> Selection:
    """A measurement is left alone, since recording would slow it."""
    chosen = (selection.tasks[label] for label in sorted(selection.chosen))
    tasks = (task for task in chosen if task.run and task.uses not in workspace.plan.measured_types)
    if not (audited := {task.label: _audited(workspace, task) for task in tasks}):
        raise UsageError("None of the selected tasks has a command that --audit can record.")
    return replace(selection, tasks=selection.tasks | audited)


def _audited(workspace: Workspace, task: Task) -> Task:
    """A build must start from nothing to read all that it needs. With a mode of its own, it leaves the usual tree."""
    if not (recorded := workspace.plugins.recording_reads(task, report_path(task.label))):
        raise UsageError(f"No plugin can record what {task.label} reads, so --audit is not possible.")
    if task.scratch:
        mode = "-".join(filter(None, [task.mode, "audit"]))
        recorded = replace(recorded, mode=mode, env=recorded.env | {"CROSSRIG_FORCE": "1"})
    return replace(recorded, cache=False)
