"""Choosing the tasks and the executor that repeat a recorded run."""

from crossrig.graph.selection import Selection, select
from crossrig.graph.workspace import Workspace
from crossrig.model.device import Absent
from crossrig.model.errors import UsageError, suggest
from crossrig.model.events import Status
from crossrig.report.summary import Summary
from crossrig.report.terminal.style import printable


def failed_labels(summary: Summary) -> list[str]:
    return [label for label, entry in summary.by_label.items() if entry.status == Status.FAILED]


def select_recorded(workspace: Workspace, summary: Summary, label: str | None, folder: str) -> Selection:
    if label:
        return select(workspace, [label], folder=folder)
    tasks = workspace.plan.tasks
    for failed in failed_labels(summary):
        if failed not in tasks:
            why = " It may have been among the uncommitted changes." if summary.dirty else ""
            raise UsageError(f'The commit has no task "{printable(failed)}".{why}{suggest(failed, tasks)}')
    return Selection.of(workspace, failed_labels(summary))


def recorded_executor(workspace: Workspace, selection: Selection, summary: Summary) -> str:
    needed = {task.image for task in selection.tasks.values() if task.placement != "host"}
    kinds = {environment.kind for environment in summary.environments if environment.name in needed}
    if "image" not in kinds:
        return "host" if "venv" in kinds else "auto"
    if isinstance(found := workspace.plugins.executors["docker"].probe(), Absent):
        raise UsageError(
            f"The run used an image, but {found.reason}\nTo go on without the image, pass --executor host."
        )
    return "docker"
