"""The outcome of a task, for each way in which it can end."""

from collections.abc import Mapping
from typing import Any

from crossrig.engine.context import RunContext
from crossrig.engine.executor_pool import SetupFailed
from crossrig.engine.records import Hit, TaskResult
from crossrig.engine.task_log import log_path
from crossrig.engine.test_protocol import report_path
from crossrig.engine.variables import forwarded_names
from crossrig.model.device import Absent
from crossrig.model.events import Outcome, Status
from crossrig.model.execution import Setup
from crossrig.model.task import Task


def make_outcome(
    context: RunContext, setup: Setup, key: str | None, status: Status, reason: str | None = None, **more: Any
) -> Outcome:
    """`more` gives other fields of the outcome."""
    selected, forwarded = context.is_selected(setup.task), forwarded_names(setup.task, context.environ)
    return describe_outcome(setup, key, status, reason, selected=selected, forwarded=forwarded, **more)


def describe_outcome(setup: Setup, key: str | None, status: Status, reason: str | None, **more: Any) -> Outcome:
    task = setup.task
    return Outcome(
        label=task.label,
        kind=task.kind,
        target=task.target,
        environment=setup.environment.description if setup.environment else None,
        status=status,
        reason=reason,
        key=key,
        device=setup.device.description if setup.device else None,
        **more,
    )


def cached_outcome(context: RunContext, hit: Hit) -> Outcome:
    """Only a selected task has its log and its report restored."""
    action, entry, selected = hit.action, hit.entry, context.is_selected(hit.action.task)
    return make_outcome(
        context,
        action.setup,
        action.key,
        Status.CACHED,
        log=log_path(entry.label) if entry.log and selected else None,
        report=report_path(entry.label) if entry.report and selected else None,
        tests=entry.tests,
        metrics=entry.metrics,
    )


def problem_outcome(context: RunContext, setup: Setup, key: str | None, problem: Absent | Exception) -> Outcome:
    if isinstance(problem, Absent):
        return make_outcome(context, setup, key, Status.SKIPPED, problem.reason)
    log = problem.log if isinstance(problem, SetupFailed) else None
    return make_outcome(context, setup, key, Status.FAILED, str(problem), log=log)


def inherited_outcome(context: RunContext, task: Task, results: Mapping[str, TaskResult]) -> Outcome | None:
    """The task's outcome, if a dependency decides it. A failure counts for more than a skip."""
    outcomes = [results[label].outcome for label in task.deps if label in results]
    for outcome in outcomes:
        if outcome.status in (Status.FAILED, Status.BLOCKED):
            cause = outcome.cause or outcome.label
            return make_outcome(context, Setup(task), None, Status.BLOCKED, f"{cause} failed", cause=cause)
    for outcome in outcomes:
        if outcome.status == Status.SKIPPED:
            cause = outcome.cause or outcome.label
            return make_outcome(context, Setup(task), None, Status.SKIPPED, outcome.reason, cause=cause)
    return None
