"""The two sides of a comparison, and which task of one stands against which of the other."""

import argparse
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossrig.api import (
    PACKAGE_FILE,
    REGISTRY,
    Commits,
    Task,
    UsageError,
    Workspace,
    join_path,
    read_sections,
    selection_of,
    workspace_at,
)
from crossrig_tasks.benchmark.measure.measurement import USES, measurement_of
from crossrig_tasks.benchmark.results.metrics import BUILD_TIME


class Side(NamedTuple):
    name: str
    workspace: Workspace
    origin: Path | None = None
    """For a temporary checkout, the user's own."""


class Match(NamedTuple):
    """The labels of one benchmark. A side that lacks it has None."""

    base: str | None
    head: str | None


class Sides(NamedTuple):
    base: Side
    head: Side
    matches: Sequence[Match]


def side_at(name: str, own: Workspace, commit: str, folder: Path, *, may_predate: bool = False) -> Side:
    """With `may_predate`, a commit from before the project used crossrig gets today's tasks."""
    overlay = list(read_sections(own.root, own.plugins)["measuring"].overlay)
    if may_predate and not Commits(own.root).has_file(commit, REGISTRY):
        paths = {REGISTRY, *(join_path(task.folder, PACKAGE_FILE) for task in own.plan.tasks.values())}
        overlay += sorted(path for path in paths if (own.root / path).is_file())
    return Side(name, workspace_at(own.root, own.plugins, commit, folder, mode=own.mode, overlay=overlay), own.root)


def comparable(workspace: Workspace, labels: Iterable[str]) -> list[str]:
    """The benchmarks, and what has only a build time. A task that counts instructions stands for the one that times."""
    tasks = (workspace.plan.tasks[label] for label in labels)
    usable = (task for task in tasks if task.uses == USES or (task.kind == "build" and task.run))
    return sorted({measurement_of(task).counts or task.label for task in usable})


def chosen_benchmarks(arguments: argparse.Namespace, workspace: Workspace, folder: str) -> list[str]:
    chosen, tasks = selection_of(arguments, workspace, folder).chosen, workspace.plan.tasks
    with_builds = BUILD_TIME in arguments.metric
    found = [label for label in comparable(workspace, chosen) if with_builds or measurement_of(tasks[label]).runs]
    if not found and not arguments.affected:
        raise UsageError(f"{' '.join(arguments.patterns)} selects no benchmark, only tasks such as {min(chosen)}.")
    return found


def id_of(task: Task) -> str:
    return measurement_of(task).id or task.label


def counterparts(labels: Iterable[str], own: Workspace, other: Workspace) -> dict[str, str | None]:
    """By id, so that a benchmark may be renamed, and otherwise by label."""
    ours, theirs = (
        {id_of(one.plan.tasks[label]): label for label in comparable(one, one.plan.tasks)} for one in (own, other)
    )
    unclaimed = {label: label for given, label in theirs.items() if given not in ours}
    return {label: theirs.get(id_of(own.plan.tasks[label])) or unclaimed.get(label) for label in labels}


def match_commits(base: Side, head: Side, labels: Sequence[str], arguments: argparse.Namespace, folder: str) -> Sides:
    """`labels` are the head's. What the same arguments select only in the base is missing."""
    matches = [Match(its, label) for label, its in counterparts(labels, head.workspace, base.workspace).items()]
    earlier: set[str] = set()
    for pattern in arguments.patterns:
        with suppress(UsageError):  # The base need not have what the pattern names.
            alone = argparse.Namespace(**vars(arguments) | {"patterns": [pattern], "affected": None, "shard": None})
            earlier.update(chosen_benchmarks(alone, base.workspace, folder))
    later = counterparts(sorted(earlier), base.workspace, head.workspace)
    return Sides(base, head, [*matches, *(Match(label, None) for label, its in later.items() if not its)])
