"""`--watch`: waiting until a selected task's inputs or definition have changed."""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import watchfiles

from crossrig.cache.outputs import OutputFiles, links_elsewhere
from crossrig.cancel import Cancel
from crossrig.changes.tools import program_paths
from crossrig.errors import CrossrigError, UsageError
from crossrig.files.ignore import NEVER
from crossrig.graph.selection import Selection, with_dependents
from crossrig.graph.task import Task
from crossrig.running.events import Outcome
from crossrig.workspace import Workspace

Load = Callable[[], tuple[Workspace, Selection]]
_PATIENCE = 4
"""A file that changes during this many runs in a row is taken to be written by a task."""


class _View(NamedTuple):
    """What decides whether a task runs again. The outputs of the selected tasks are not in it."""

    task: Task
    files: dict[str, object]
    linked: dict[str, object]
    """The sources behind its output links, which are known only once it has run."""


class Watcher:
    def __init__(self, root: Path, load: Load, cancel: Cancel, say: Callable[[str], None]) -> None:
        self._load = load
        self._cancel = cancel
        self._say = say
        self._events = _events(root)
        self._streaks: dict[str, int] = {}

    def run(self, perform: Callable[[Workspace, Selection], list[Outcome]], first: Collection[str]) -> None:
        """Starts with the tasks in `first`. Returns only by raising Cancelled."""
        next(self._events)  # From here on, no change is missed.
        workspace, selection = self._load()
        views, due = _views(workspace, selection), set(first)
        while True:
            try:
                outcomes = perform(workspace, selection.narrowed(due))
                due = {outcome.label for outcome in outcomes if outcome.status == "cancelled"}
            except UsageError as error:
                self._say(str(error))
            self._cancel.check()
            views = {
                label: view._replace(linked=_linked(workspace, view.task) | view.linked)
                for label, view in views.items()
            }
            self._say("Watching for changes. Ctrl-C stops.")
            workspace, selection, views, changed = self._wait(workspace, views)
            due |= with_dependents(selection.tasks, changed)

    def _wait(
        self, workspace: Workspace, views: dict[str, _View]
    ) -> tuple[Workspace, Selection, dict[str, _View], set[str]]:
        """Looks once for what changed during the run, and then after each notification."""
        meanwhile, said = True, ""
        while True:
            self._cancel.check()
            if not meanwhile and not next(self._events):
                continue
            self._restart_for_new_code(workspace)
            try:
                workspace, selection = self._load()
                now = _views(workspace, selection)
            except UsageError as error:
                if str(error) != said:
                    self._say(said := str(error))
            else:
                changed, paths = _compare(views, now)
                views, said = now, ""
                if not (meanwhile and self._written_by_tasks(paths)) and changed:
                    self._say(f"\nChanged: {', '.join(sorted(paths)[:3]) or min(changed)}")
                    return workspace, selection, views, changed
            meanwhile = False

    def _written_by_tasks(self, paths: set[str]) -> bool:
        self._streaks = {path: self._streaks.get(path, 0) + 1 for path in paths}
        if paths and min(self._streaks.values()) >= _PATIENCE:
            self._say(f"{min(paths)} changes in every run, so that starts no other. Declare it as an output.")
            return True
        return False

    def _restart_for_new_code(self, workspace: Workspace) -> None:
        """This process would plan with a plugin's old code, and record the plan as the new code's."""
        for path, state in workspace.plan.consulted.items():
            seen = workspace.index.see(path) if path.startswith("/") and path.endswith(".py") else None
            if seen and seen[1] != state:
                self._say(f"\nChanged: {path}")
                os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _views(workspace: Workspace, selection: Selection) -> dict[str, _View]:
    """Files count with their stamps, so that an edit that was reverted during a run still shows."""
    views, sources = {}, workspace.sources
    for label, task in selection.tasks.items():
        found = sources.files(task) | workspace.index.see_all(program_paths(workspace, task))
        files: dict[str, object] = {
            path: seen
            for path, seen in found.items()
            if not (owner := sources.claims.owner(path)) or owner.label not in selection.tasks
        }
        if task.image in workspace.recipes.folders:
            recipe = workspace.recipes.get(task.image)
            files[f"the recipe {task.image}"] = repr((recipe.digest, list(workspace.pins.of(recipe))))
        views[label] = _View(task, files, _linked(workspace, task))
    return views


def _linked(workspace: Workspace, task: Task) -> dict[str, object]:
    with suppress(CrossrigError):  # The run says what is wrong with its outputs.
        return dict(workspace.sources.behind_links(links_elsewhere(OutputFiles(workspace.index, task).scan())))
    return {}


def _compare(before: dict[str, _View], after: dict[str, _View]) -> tuple[set[str], set[str]]:
    """The tasks that have changed, and the files."""
    labels, paths = set(), set()
    for label, view in after.items():
        old = before.get(label, view)
        differing = {path for path, _ in view.files.items() ^ old.files.items()}
        differing |= {path for path, seen in view.linked.items() if old.linked.get(path, seen) != seen}
        if differing or label not in before or view.task != old.task:
            labels.add(label)
            paths |= differing
    return labels, paths


def _events(root: Path) -> Iterator[bool]:
    """Whether anything has changed; it answers within a moment either way."""

    def matters(_: watchfiles.Change, path: str) -> bool:
        return not NEVER.intersection(os.path.relpath(path, root).split("/"))

    restarted = False
    while True:
        timing = {"debounce": 400, "rust_timeout": 200, "yield_on_timeout": True, "ignore_permission_denied": True}
        try:
            for changes in watchfiles.watch(root, watch_filter=matters, **timing):  # type: ignore[arg-type]
                yield bool(changes) or restarted
                restarted = False
        except RuntimeError:  # As for a name that is not UTF-8. What happened meanwhile is found by looking.
            restarted = True
        except OSError as error:
            raise CrossrigError(f"The workspace cannot be watched: {error}. Try WATCHFILES_FORCE_POLLING=1.") from None
