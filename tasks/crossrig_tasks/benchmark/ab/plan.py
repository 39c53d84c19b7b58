"""Which tasks are run on each side, for the tasks and the metrics that were selected."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from crossrig.api import Task, Workspace
from crossrig_tasks.benchmark.ab.sides import Match, Side, Sides
from crossrig_tasks.benchmark.formats.metrics import METRICS
from crossrig_tasks.benchmark.measure.counting import counting_tasks, with_counting
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, builds_of, measurement_of
from crossrig_tasks.benchmark.results.metrics import BUILD_TIME, INSTRUCTIONS, TIME

_OWN_CACHES = {"bazel": "Bazel", "zig": "Zig"}


class PlannedComparison(NamedTuple):
    """One comparison. A side that lacks it has no labels."""

    match: Match
    metric: str
    """`time` stands for all that the benchmark's own runs give."""
    base: tuple[str, ...]
    head: tuple[str, ...]
    obstacle: str | None = None


def with_counting_tasks(sides: Sides) -> Sides:
    """The sides, planned with the tasks that count instructions."""
    workspaces = {one: _counting(one) for one in dict.fromkeys([sides.base.workspace, sides.head.workspace])}
    base, head = (side._replace(workspace=workspaces[side.workspace]) for side in (sides.base, sides.head))
    return Sides(base, head, sides.matches)


def plan_comparisons(sides: Sides, metrics: Sequence[str]) -> Iterator[PlannedComparison]:
    matches = [match for match in sides.matches if match.head]
    selected, timed = {match.head for match in matches}, set[tuple[str, ...]]()
    counters = [counting_tasks(side.workspace) if INSTRUCTIONS in metrics else {} for side in (sides.base, sides.head)]
    for match in matches:
        task = sides.head.workspace.plan.tasks[match.head or ""]
        if measurement_of(task).runs and (not metrics or set(metrics) - {INSTRUCTIONS, BUILD_TIME}):
            yield PlannedComparison(match, TIME, (match.base,) if match.base else (), (task.label,))
        if measurement_of(task).runs and INSTRUCTIONS in metrics:
            base, head = (_counter(its, label) for its, label in zip(counters, match, strict=True))
            yield PlannedComparison(match, INSTRUCTIONS, base, head, None if head else _not_counted(task))
        if BUILD_TIME in metrics:
            base, head = (_builds(side, label) for side, label in zip((sides.base, sides.head), match, strict=True))
            is_one_task = base == head and sides.base.workspace is sides.head.workspace
            if head and not is_one_task and head not in timed and (task.label in head or not selected.issuperset(head)):
                timed.add(head)
                obstacle = None if measurement_of(task).module else _cached_elsewhere(sides.head, head)
                yield PlannedComparison(match, BUILD_TIME, base, head, obstacle)


def _counting(workspace: Workspace) -> Workspace:
    return Workspace(workspace.root, workspace.plugins, amended=with_counting(workspace), mode=workspace.mode)


def _counter(counters: Mapping[str, str], label: str | None) -> tuple[str, ...]:
    return (counters[label],) if label and label in counters else ()


def _not_counted(task: Task) -> str:
    if measurement_of(task).format in (METRICS.name, NO_FORMAT):
        return "it times nothing, so there is nothing to count"
    return "instructions are counted only on this machine's CPU, or under qemu"


def _builds(side: Side, label: str | None) -> tuple[str, ...]:
    return builds_of(side.workspace.plan.tasks[label], side.workspace.plan.tasks) if label else ()


def _cached_elsewhere(side: Side, labels: Sequence[str]) -> str | None:
    caches = (cache for label in labels for cache in side.workspace.plan.tasks[label].caches.values())
    tool = next((_OWN_CACHES[cache] for cache in caches if cache in _OWN_CACHES), None)
    return tool and f"{tool} keeps a cache of its own, so it would not build from nothing"
