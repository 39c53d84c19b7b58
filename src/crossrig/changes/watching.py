"""`--watch`: waiting until a selected task's inputs or definition have changed."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles

from crossrig.cancel import Cancel
from crossrig.errors import CrossrigError, UsageError
from crossrig.files.ignore import NEVER
from crossrig.graph.selection import Selection, with_dependents
from crossrig.graph.task import Task
from crossrig.running.events import Outcome
from crossrig.workspace import Workspace

Load = Callable[[], tuple[Workspace, Selection]]
_Picture = dict[str, tuple[Task, dict[str, str]]]
"""Each task, with the state of each file that decides whether it runs again. Outputs are not among them."""


class Watcher:
    def __init__(self, root: Path, load: Load, cancel: Cancel, say: Callable[[str], None]) -> None:
        self._load = load
        self._cancel = cancel
        self._say = say
        self._events = _events(root)

    def run(self, perform: Callable[[Workspace, Selection], list[Outcome]]) -> None:
        """Returns only by raising Cancelled."""
        next(self._events)  # From here on, no change is missed.
        workspace, selection = self._load()
        picture, due = self._picture(workspace, selection), set(selection.tasks)
        restless: set[str] = set()
        while True:
            outcomes = perform(workspace, selection.narrowed(due))
            self._cancel.check()
            unfinished = {outcome.label for outcome in outcomes if outcome.status == "cancelled"}
            self._say("Watching for changes. Ctrl-C stops.")
            for meanwhile, (workspace, selection) in self._reloads(workspace):  # noqa: B020
                now = self._picture(workspace, selection)
                changed = {label for label in now if now[label] != picture.get(label)}
                paths = _differing(picture, now)
                picture = now
                if meanwhile and paths and paths <= restless:
                    self._say(f"{min(paths)} changes in every run, so that starts no other. Declare it as an output.")
                elif changed:
                    restless = (restless | paths) if meanwhile else restless
                    due = with_dependents(selection.tasks, changed) | unfinished
                    self._say(f"\nChanged: {', '.join(sorted(paths)[:3]) or min(changed)}")
                    break

    def _reloads(self, workspace: Workspace) -> Iterator[tuple[bool, tuple[Workspace, Selection]]]:
        """The workspace as it is after the run, and then after each change."""
        meanwhile, said = True, ""
        while True:
            self._cancel.check()
            if meanwhile or next(self._events):
                self._restart_for_new_code(workspace)
                try:
                    yield meanwhile, self._load()
                    said = ""
                except UsageError as error:
                    if str(error) != said:
                        self._say(said := str(error))
            meanwhile = False

    def _picture(self, workspace: Workspace, selection: Selection) -> _Picture:
        picture = {}
        for label, task in selection.tasks.items():
            files = {path: seen[1] for path, seen in workspace.sources.inputs(task).files.items()}
            tools = (os.path.normpath(os.path.join(task.folder, tool.split()[0])) for tool in task.tools if "/" in tool)
            owned = workspace.sources.claims.owner
            files |= {path: seen[1] for path in tools if not owned(path) and (seen := workspace.index.see(path))}
            if task.image in workspace.recipes.folders:
                recipe = workspace.recipes.get(task.image)
                files[f"the recipe {task.image}"] = repr((recipe.digest, list(workspace.pins.of(recipe))))
            picture[label] = (task, files)
        return picture

    def _restart_for_new_code(self, workspace: Workspace) -> None:
        """This process would plan with a plugin's old code, and record the plan as the new code's."""
        for path, state in workspace.plan.consulted.items():
            seen = workspace.index.see(path) if path.startswith("/") and path.endswith(".py") else None
            if seen and seen[1] != state:
                self._say(f"\nChanged: {path}")
                os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _differing(before: _Picture, after: _Picture) -> set[str]:
    return {
        path
        for label, (_, files) in after.items()
        if label in before
        for path, _ in files.items() ^ before[label][1].items()
    }


def _events(root: Path) -> Iterator[bool]:
    """Whether anything has changed; it answers within a moment either way."""

    def matters(_: watchfiles.Change, path: str) -> bool:
        return not NEVER.intersection(os.path.relpath(path, root).split("/"))

    try:
        options = {"debounce": 400, "rust_timeout": 200, "yield_on_timeout": True, "ignore_permission_denied": True}
        yield from map(bool, watchfiles.watch(root, watch_filter=matters, **options))  # type: ignore[arg-type]
    except OSError as error:
        raise CrossrigError(f"The workspace cannot be watched: {error}. Try WATCHFILES_FORCE_POLLING=1.") from None
