"""A whole run: every task through the engine, and then the measurements through their coordinators."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from crossrig.cache.action_cache import ActionCache
from crossrig.cache.pruning import enforce_limit, size_limit
from crossrig.engine.context import RunContext
from crossrig.engine.options import RunOptions
from crossrig.engine.pipeline import Pipeline
from crossrig.engine.records import TaskResult
from crossrig.engine.resolve import find_device
from crossrig.graph.checks import check_removal
from crossrig.graph.selection import Selection
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import INTERRUPTED, Cancelled, UsageError, WrongDevice
from crossrig.model.events import EventBus, Listener, Outcome, RunFinished, RunStarted, Status
from crossrig.remote.provenance import drop_provenance
from crossrig.running.cluster import adapt_clusters

if TYPE_CHECKING:
    from crossrig.engine.dry_run import Prediction
    from crossrig.running.batch import Batch


def run_tasks(
    workspace: Workspace,
    selection: Selection,
    options: RunOptions,
    listeners: Sequence[Listener] = (),
    cancel: Cancel | None = None,
) -> list[Outcome]:
    """Do what `crossrig run` does. After an interrupt, the tasks that had not ended are `cancelled`."""
    return [result.outcome for result in run_for_results(workspace, selection, options, listeners, cancel)]


def run_for_results(
    workspace: Workspace,
    selection: Selection,
    options: RunOptions,
    listeners: Sequence[Listener],
    cancel: Cancel | None,
) -> list[TaskResult]:
    types = workspace.plan.measured_types
    measured = {label: task.uses for label, task in selection.tasks.items() if task.uses and task.uses in types}
    pipeline = Pipeline(_open_context(workspace, selection, options, listeners, cancel), measured)
    with suppress(Cancelled), _running(pipeline):
        coordinators = {label: workspace.plugins.task_types[uses].coordinator for label, uses in measured.items()}
        for coordinator in filter(None, dict.fromkeys(coordinators.values())):
            coordinator(_batch(pipeline, [label for label, its in coordinators.items() if its is coordinator]))
    return [pipeline.results[label] for label in selection.tasks]


@contextmanager
def prepare_tasks(
    workspace: Workspace,
    selection: Selection,
    options: RunOptions,
    listeners: Sequence[Listener] = (),
    cancel: Cancel | None = None,
) -> Iterator["Batch"]:
    """Run all that the chosen tasks depend on, and give you those tasks as a coordinator is given them.

    One that another depends on is run too. The run ends when the `with` block does. Raises Cancelled if it is
    interrupted first.
    """
    deferred = selection.chosen.difference(*(task.deps for task in selection.tasks.values()))
    pipeline = Pipeline(_open_context(workspace, selection, options, listeners, cancel), deferred)
    with _running(pipeline):
        pipeline.context.cancel.check()
        yield _batch(pipeline, sorted(selection.chosen))


def predict(
    workspace: Workspace, selection: Selection, options: RunOptions, listener: Listener
) -> tuple[dict[str, "Prediction"], ActionCache]:
    """What a run would do with each task, and the cache in which it looked."""
    from crossrig.engine.dry_run import DryRun

    executors = adapt_clusters(workspace.plugins.executors, selection.chosen)
    context = RunContext(workspace, selection, options, executors, EventBus([listener]), Cancel(), dry=True)
    with closing(context.executors):
        _refuse_early(context)
        predictions = DryRun(context).predict()
    workspace.index.save()
    return predictions, context.cache


def exit_status(outcomes: Iterable[Outcome], cancel: Cancel, *, no_skip: bool) -> int:
    """That of `crossrig run`."""
    if cancel.requested:
        return INTERRUPTED
    failing = (Status.FAILED, Status.SKIPPED) if no_skip else (Status.FAILED,)
    return int(any(outcome.status in failing for outcome in outcomes))


def _batch(pipeline: Pipeline, labels: Sequence[str]) -> "Batch":
    from crossrig.running.batch import Batch

    return Batch(pipeline, labels)


def _open_context(
    workspace: Workspace,
    selection: Selection,
    options: RunOptions,
    listeners: Sequence[Listener],
    cancel: Cancel | None,
) -> RunContext:
    events = EventBus([*listeners, *workspace.plugins.listeners()])
    executors = adapt_clusters(workspace.plugins.executors, selection.chosen)
    return RunContext(workspace, selection, options, executors, events, cancel or Cancel())


@contextmanager
def _running(pipeline: Pipeline) -> Iterator[None]:
    """Run all tasks but the deferred ones. The block finishes those."""
    context, began, limit = pipeline.context, time.monotonic(), size_limit()
    try:
        with closing(context.executors), closing(context.cache), closing(context.output_records):
            _refuse_early(context)
            _refuse_wrong_devices(context)
            if not context.workspace.is_unchanged and context.workspace.git.unreadable:
                context.events.warn(
                    "git is not on PATH, so nothing stops an output pattern from removing tracked files."
                )
            context.events.emit(RunStarted(list(context.selection.tasks), context.selection.chosen))
            pipeline.run()
            context.cache.close()  # Uploads would disturb a measurement.
            pipeline.cancel_unfinished(but=() if pipeline.halted or context.cancel.requested else pipeline.prepared)
            yield
            _prune(pipeline, limit)
    except Cancelled:
        _end(pipeline, began)
        raise
    finally:
        context.workspace.snapshot.expect_changes()
    _end(pipeline, began)


def _refuse_early(context: RunContext) -> None:
    workspace = context.workspace
    # Every task's: a source that another task claims as its output would be left out of this run's keys.
    if not workspace.is_unchanged:
        check_removal(workspace.root, workspace.plan.tasks.values(), workspace.git)
    if context.options.require_pinned:
        context.executors.require_pinned(context.selection.tasks.values())


def _refuse_wrong_devices(context: RunContext) -> None:
    """Before anything is compiled for them."""
    for task in context.selection.tasks.values():
        if task.on_manual_device and isinstance(found := find_device(context, task), WrongDevice):
            raise UsageError(str(found))


def _prune(pipeline: Pipeline, limit: int) -> None:
    context, ran = pipeline.context, (one for one in pipeline.results.values() if one.outcome.status == Status.RAN)
    if context.cache.read_only:
        return
    if context.options.remote or any(result.provided and result.provided.entry for result in ran):
        try:
            with context.working():
                enforce_limit(context.cache, limit, context.cancel)
        except OSError as error:
            context.events.warn(f"The cache could not be pruned: {error.strerror}.")


def _end(pipeline: Pipeline, began: float) -> None:
    context = pipeline.context
    pipeline.cancel_unfinished()
    pipeline.up_to_date.record(pipeline.results.values(), pipeline.provided)
    context.workspace.save_state()
    context.last_runs.save()
    outcomes = [pipeline.results[label].outcome for label in context.selection.tasks]
    drop_provenance(context.workspace.state, {outcome.label for outcome in outcomes if outcome.status == Status.RAN})
    workspace = context.workspace
    for note in workspace.plugins.after_run(workspace.root, workspace.plan.tasks, outcomes):
        context.events.note(note)
    seconds = time.monotonic() - began
    environments = list(dict.fromkeys([*context.executors.environments, *pipeline.environments]))
    context.events.emit(RunFinished(outcomes, environments, seconds, context.cancel.requested))
