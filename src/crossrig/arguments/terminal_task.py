"""For a command that gives one task's place, and the terminal, to a command of its own."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing

from crossrig.arguments.selectors import current_folder
from crossrig.arguments.signals import cancel_on_signals
from crossrig.engine.options import RunOptions
from crossrig.graph.selection import Selection, select
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError
from crossrig.model.events import Event, Listener
from crossrig.model.task import Task
from crossrig.report.terminal.listener import Terminal
from crossrig.report.terminal.messages import Rerun
from crossrig.running.run import prepare_tasks
from crossrig.running.step import Step


def select_one(workspace: Workspace, pattern: str) -> Task:
    """The one task that a pattern, typed in the current folder, names."""
    return only_task(select(workspace, [pattern], folder=current_folder(workspace.root)))


def only_task(selection: Selection) -> Task:
    if len(selection.chosen) > 1:
        raise UsageError(f"That is several tasks. Name one: {', '.join(sorted(selection.chosen)[:8])}")
    return selection.tasks[min(selection.chosen)]


def run_with_terminal(
    workspace: Workspace,
    selection: Selection,
    options: RunOptions,
    argv: Sequence[str],
    variables: Mapping[str, str],
    announce: Callable[[Step], None] | None = None,
) -> int:
    """Run what the one chosen task depends on, and then `argv` in its place. Returns the exit status.

    The task's own variables come before `variables`. Only the command writes to standard output.
    """
    terminal = Terminal(sys.stderr, workspace, "failed", rerun=Rerun())
    listeners: list[Listener] = [terminal]

    def show(event: Event) -> None:
        for listener in listeners:
            listener(event)

    with (
        closing(terminal),
        cancel_on_signals() as cancel,
        prepare_tasks(workspace, selection, options, [show], cancel) as batch,
    ):
        (step,) = batch.steps
        if step.outcome or not step.environment:
            return 1
        listeners.clear()  # The task never finishes, and is not to be reported as cancelled.
        terminal.close()
        if announce:
            announce(step)
        exit_ = batch.interact(step, argv, variables)
    if exit_.code is None:
        print(f"It {exit_.problem}.", file=sys.stderr)
    return 1 if exit_.code is None else exit_.code
