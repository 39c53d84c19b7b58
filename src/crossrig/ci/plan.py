"""The plan of one CI run: made once, and then handed to its jobs and to the gate."""

from collections.abc import Mapping, Sequence

import msgspec

from crossrig.ci.entries import Entry, entries_of
from crossrig.ci.groups import Grouping
from crossrig.ci.jobs import Decision, stages_of
from crossrig.ci.pinning import Pinning
from crossrig.ci.rules import REPORT
from crossrig.units import count
from crossrig.workspace import Workspace


class Plan(msgspec.Struct, frozen=True):
    entries: Sequence[Entry]
    stages: list[str]
    """Those that must run."""
    decisions: Sequence[Decision]
    writes: bool
    warnings: list[str]


def make_plan(
    workspace: Workspace,
    decisions: Sequence[Decision],
    grouping: Grouping,
    shards: Mapping[str, int],
    *,
    prepare: bool,
    hosted_only: str | None,
    writes: bool,
) -> Plan:
    """`hosted_only` is the reason to leave out what needs a self-hosted runner. It is still compiled."""
    tasks, stages = workspace.plan.tasks, stages_of(decisions)
    external = {one.stage for one in decisions if one.runs and not one.labels}
    prepared = grouping.preparable(stages) if prepare and not (hosted_only and grouping.usual.self_hosted) else None
    for decision in decisions if hosted_only else ():
        if lost := {
            label for label in decision.labels - (prepared or set()) if grouping.place(tasks[label]).self_hosted
        }:
            decision.labels -= lost
            decision.runs = bool(decision.labels)
            why = f"{count(len(lost), 'task')} for self-hosted runners left out, since {hosted_only}"
            decision.reason = f"{decision.reason}; {why}" if decision.runs else why
    pinning = Pinning(workspace)
    entries = entries_of(grouping.groups(stages_of(decisions), prepared), shards, pinning.holds)
    required = (label for entry in entries if not entry.experimental for label in entry.labels)
    report = [REPORT] if any(tasks[label].kind == "benchmark" for label in required) else []
    needed = sorted({*external, *report, *(entry.stage for entry in entries)})
    return Plan(entries, needed, decisions, writes, pinning.warnings())
