"""Benchmarks of one or two workspaces, prepared and with the machine held, so that they can be recorded."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from crossrig.api import Batch, Cancel, Listener, Status, Workspace, prepare_tasks, run_options_of
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import selection_with
from crossrig_tasks.benchmark.profile.runs import TaskRuns


class PlannedTask(NamedTuple):
    workspace: Workspace
    label: str
    is_temporary: bool = False
    """Whether its checkout will be removed."""


@contextmanager
def prepared(
    tasks: Iterable[PlannedTask],
    arguments: argparse.Namespace,
    cancel: Cancel,
    listener: Callable[[Workspace], Listener],
) -> Iterator[dict[PlannedTask, TaskRuns]]:
    by_workspace: dict[Workspace, list[PlannedTask]] = {}
    for task in dict.fromkeys(tasks):
        by_workspace.setdefault(task.workspace, []).append(task)
    with ExitStack() as held:
        batches: dict[Workspace, Batch] = {}
        for workspace, its in by_workspace.items():
            selection = selection_with(workspace, [task.label for task in its], arguments.passed)
            options = run_options_of(arguments, keep_going=True, own_paths=True, temporary=its[0].is_temporary)
            run = prepare_tasks(workspace, selection, options, [listener(workspace)], cancel)
            batches[workspace] = held.enter_context(run)
        held.enter_context(list(batches.values())[-1].alone())
        runs = {}
        for workspace, batch in batches.items():
            (journal := Journal(workspace.root)).begin({})
            steps = {step.task.label: step for step in batch.steps}
            for at, task in enumerate(by_workspace[workspace]):
                runs[task] = TaskRuns(batch, steps[task.label], journal.stdout_file(at))
        yield runs
        for one in (one for one in runs.values() if one.seconds):
            one.batch.finish(one.step, one.step.conclude(Status.RAN, seconds=one.seconds))
