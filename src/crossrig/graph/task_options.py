"""Passing `--test`, `--under`, `--debug` and `--fix` on to the chosen tasks that they apply to."""

from msgspec.structs import replace

from crossrig.graph.selection import Selection
from crossrig.graph.traversal import closure
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError
from crossrig.model.labels import parse_label
from crossrig.model.task import Task
from crossrig.model.task_options import TaskOptions


def with_options(workspace: Workspace, selection: Selection, options: TaskOptions) -> Selection:
    if not options.variables:
        return selection
    planned = workspace.plan.tasks
    labels = _fixers(selection) if options.fix else _tests(workspace, selection)
    chosen = {label: _accepting(workspace, planned[label], options) for label in sorted(labels)}
    if options.test and not (chosen := {label: task for label, task in chosen.items() if _can_choose(task)}):
        raise UsageError(f"{min(labels)} cannot run one test alone, so it does not take --test.")
    for label, task in chosen.items():
        if (options.under or options.debug) and "under" not in task.accepts:
            flag = "--debug" if options.debug else "--under"
            raise UsageError(f'{label} uses "{task.uses}", which does not take {flag}.')
    given = {label: _given(task, options) for label, task in chosen.items()}
    return Selection(frozenset(chosen), closure(planned, chosen) | given)


def _accepting(workspace: Workspace, task: Task, options: TaskOptions) -> Task:
    """A plain command reads `--test` from its variables, so for that its image needs no Python to wrap it."""
    as_it_is = task.accepts or not (task.uses or options.under or options.debug)
    return task if as_it_is else workspace.plugins.accepting_options(task)


def _can_choose(task: Task) -> bool:
    """Any other would run whole, and its pass would be taken for that of the named test."""
    return "test" in task.accepts if task.uses else task.origin.declares_task


def _given(task: Task, options: TaskOptions) -> Task:
    """One test's pass is keyed by its name. What `--under` runs is not keyed, so that is never cached."""
    task = replace(task, env=task.env | options.variables, shard=None)
    if options.fix:  # Two tools that edit one file at once would garble it.
        return replace(task, cache=False, exclusive=(*task.exclusive, "--fix"))
    if options.debug:
        return replace(task, cache=False, timeout=None)
    return replace(task, cache=False) if options.under else task


def _fixers(selection: Selection) -> set[str]:
    if found := {label for label in selection.chosen if "fix" in selection.tasks[label].accepts}:
        return _first_shards(found)
    raise UsageError("None of the selected tasks can fix what it finds, so --fix would do nothing.")


def _tests(workspace: Workspace, selection: Selection) -> set[str]:
    """A build stands for the tests that were declared with it, and a test's first shard for them all."""
    chosen, tasks = selection.chosen, selection.tasks
    tested = {dep for label in chosen if tasks[label].kind == "test" for dep in tasks[label].deps}
    builds = {label: tasks[label].origin for label in chosen - tested}
    found = {
        label
        for label, task in workspace.plan.tasks.items()
        if task.kind == "test"
        and task.run
        and "fix" not in task.accepts
        and (label in chosen or (not task.on_manual_device and task.origin in map(builds.get, task.deps)))
    }
    if not found:
        raise UsageError("--test, --under and --debug are for tests, and none of the selected tasks is one.")
    return _first_shards(found)


def _first_shards(labels: set[str]) -> set[str]:
    firsts: dict[object, str] = {}
    for label in sorted(labels):
        parts = parse_label(label)
        values = tuple(value for value in (parts.variant or "").split(",") if value in parts.values)
        firsts.setdefault((parts._replace(variant=None), values), label)
    return set(firsts.values())
