"""What the workspace's tasks still declare, in any mode."""

from collections.abc import Iterator

from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError
from crossrig.model.task import Task


class Declarations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._in_mode: dict[str, list[Workspace]] = {}

    def owner(self, path: str, mode: str | None) -> Task | None:
        """The task that declares an output which was made in this mode. It need not be the one that made it."""
        return next(filter(None, (one.inputs.owners.owner(path) for one in self._workspaces(mode))), None)

    def has_scratch(self, label: str, mode: str | None) -> bool:
        tasks = (one.plan.tasks.get(label) for one in self._workspaces(mode))
        return any(task and task.scratch and task.mode == mode for task in tasks)

    def _workspaces(self, mode: str | None) -> Iterator[Workspace]:
        """Another mode is planned only if the default one has not given the answer."""
        yield self._workspace
        if mode:
            if mode not in self._in_mode:
                try:
                    self._in_mode[mode] = [Workspace(self._workspace.root, self._workspace.plugins, mode=mode)]
                except UsageError:  # There is no such mode any more.
                    self._in_mode[mode] = []
            yield from self._in_mode[mode]
