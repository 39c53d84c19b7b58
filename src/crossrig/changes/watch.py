"""`--watch`: waiting until a selected task's inputs or definition have changed."""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import watchfiles

from crossrig.cache.outputs import OutputFiles, links_elsewhere
from crossrig.changes.tool_paths import program_paths
from crossrig.files.gitignore import ALWAYS_IGNORED
from crossrig.graph.selection import Selection
from crossrig.graph.traversal import with_dependents
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import CrossrigError, UsageError
from crossrig.model.events import Outcome, Status
from crossrig.model.task import Task

Load = Callable[[], tuple[Workspace, Selection]]
_MOST_RUNS_IN_A_ROW = 4
"""A file that changes during this many runs in a row is taken to be written by a task."""


class _Snapshot(NamedTuple):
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

    def run(self, run_tasks: Callable[[Workspace, Selection], list[Outcome]], first: Collection[str]) -> None:
        """Starts with the tasks in `first`. Returns only by raising Cancelled."""
        next(self._events)  # From here on, no change is missed.
        workspace, selection = self._load()
        snapshots, due = _snapshots(workspace, selection), set(first)
        while True:
            try:
                outcomes = run_tasks(workspace, selection.narrowed(due))
                due = {outcome.label for outcome in outcomes if outcome.status == Status.CANCELLED}
            except UsageError as error:
                self._say(str(error))
            self._cancel.check()
            snapshots = {
                label: snapshot._replace(linked=_linked(workspace, snapshot.task) | snapshot.linked)
                for label, snapshot in snapshots.items()
            }
            self._say("Watching for changes. Ctrl-C stops.")
            workspace, selection, snapshots, changed = self._wait(workspace, snapshots)
            due |= with_dependents(selection.tasks, changed)

    def _wait(
        self, workspace: Workspace, snapshots: dict[str, _Snapshot]
    ) -> tuple[Workspace, Selection, dict[str, _Snapshot], set[str]]:
        """Looks once for what changed during the run, and then after each notification."""
        meanwhile, said = True, ""
        while True:
            self._cancel.check()
            if not meanwhile and not next(self._events):
                continue
            self._restart_for_new_code(workspace)
            try:
                workspace, selection = self._load()
                now = _snapshots(workspace, selection)
            except UsageError as error:
                if str(error) != said:
                    self._say(said := str(error))
            else:
                changed, paths = _compare(snapshots, now)
                snapshots, said = now, ""
                if not (meanwhile and self._written_by_tasks(paths)) and changed:
                    self._say(f"\nChanged: {', '.join(sorted(paths)[:3]) or min(changed)}")
                    return workspace, selection, snapshots, changed
            meanwhile = False

    def _written_by_tasks(self, paths: set[str]) -> bool:
        self._streaks = {path: self._streaks.get(path, 0) + 1 for path in paths}
        if paths and min(self._streaks.values()) >= _MOST_RUNS_IN_A_ROW:
            self._say(f"{min(paths)} changes in every run, so that starts no other. Declare it as an output.")
            return True
        return False

    def _restart_for_new_code(self, workspace: Workspace) -> None:
        """This process would plan with a plugin's old code, and record the plan as the new code's."""
        for path, content in workspace.plan.consulted.items():
            state = workspace.index.state(path) if path.startswith("/") and path.endswith(".py") else None
            if state and state[1] != content:
                self._say(f"\nChanged: {path}")
                os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _snapshots(workspace: Workspace, selection: Selection) -> dict[str, _Snapshot]:
    """Files count with their stamps, so that an edit that was reverted during a run still shows."""
    snapshots, inputs = {}, workspace.inputs
    for label, task in selection.tasks.items():
        found = inputs.files(task) | workspace.index.states(program_paths(workspace, task))
        files: dict[str, object] = {
            path: state
            for path, state in found.items()
            if not (owner := inputs.owners.owner(path)) or owner.label not in selection.tasks
        }
        if task.image in workspace.recipes.folders:
            recipe = workspace.recipes.get(task.image)
            files[f"the recipe {task.image}"] = repr((recipe.digest, list(workspace.pins.of(recipe))))
        snapshots[label] = _Snapshot(task, files, _linked(workspace, task))
    return snapshots


def _linked(workspace: Workspace, task: Task) -> dict[str, object]:
    with suppress(CrossrigError):  # The run says what is wrong with its outputs.
        return dict(
            workspace.inputs.behind_links(
                links_elsewhere(OutputFiles(workspace.index, task.folder, task.outputs).scan())
            )
        )
    return {}


def _compare(before: dict[str, _Snapshot], after: dict[str, _Snapshot]) -> tuple[set[str], set[str]]:
    """The tasks that have changed, and the files."""
    labels, paths = set(), set()
    for label, snapshot in after.items():
        old = before.get(label, snapshot)
        differing = {path for path, _ in snapshot.files.items() ^ old.files.items()}
        differing |= {path for path, state in snapshot.linked.items() if old.linked.get(path, state) != state}
        if differing or label not in before or snapshot.task != old.task:
            labels.add(label)
            paths |= differing
    return labels, paths


def _events(root: Path) -> Iterator[bool]:
    """Whether anything has changed; it answers within a moment either way."""

    def matters(_: watchfiles.Change, path: str) -> bool:
        return not ALWAYS_IGNORED.intersection(os.path.relpath(path, root).split("/"))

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
