"""The plan of one CI run: made once, and then handed to its jobs and to the gate."""

from collections.abc import Mapping, Sequence

import msgspec

from crossrig.ci.groups import Grouping
from crossrig.ci.job_selection import Decision, stages_of
from crossrig.ci.matrix_entries import MatrixEntry, entries_of
from crossrig.ci.pinning import Pinning
from crossrig.ci.rules import REPORT
from crossrig.graph.workspace import Workspace
from crossrig.model.units import format_count


class CiPlan(msgspec.Struct, frozen=True):
    entries: Sequence[MatrixEntry]
    stages: list[str]
    """Those that must run."""
    decisions: Sequence[Decision]
    writes: bool
    base: str | None
    """What a proposed change is judged against."""
    warnings: list[str]


def make_ci_plan(
    workspace: Workspace,
    decisions: Sequence[Decision],
    grouping: Grouping,
    shards: Mapping[str, int],
    *,
    prepare: bool,
    hosted_only: str | None,
    writes: bool,
    base: str | None,
) -> CiPlan:
    """`hosted_only` is the reason to leave out what needs a self-hosted runner. It is still compiled."""
    tasks, stages = workspace.plan.tasks, stages_of(decisions)
    external = {one.stage for one in decisions if one.runs and not one.labels}
    prepared = grouping.preparable(stages) if prepare and not (hosted_only and grouping.usual.self_hosted) else None
    for decision in decisions if hosted_only else ():
        if lost := {
            label for label in decision.labels - (prepared or set()) if grouping.destination(tasks[label]).self_hosted
        }:
            decision.labels -= lost
            decision.runs = bool(decision.labels)
            why = f"{format_count(len(lost), 'task')} for self-hosted runners left out, since {hosted_only}"
            decision.reason = f"{decision.reason}; {why}" if decision.runs else why
    pinning = Pinning(workspace)
    entries = entries_of(grouping.groups(stages_of(decisions), prepared), shards, pinning.is_pinned)
    required = (label for entry in entries if not entry.experimental for label in entry.labels)
    report = [REPORT] if any(tasks[label].kind == "benchmark" for label in required) else []
    needed = sorted({*external, *report, *(entry.stage for entry in entries)})
    return CiPlan(entries, needed, decisions, writes, base, pinning.warnings())
