"""A plan as GitHub Actions takes it: step outputs, and a job summary."""

import html
import json
import os
import re
from collections.abc import Iterable, Sequence

import msgspec

from crossrig.ci.matrix_entries import MatrixEntry
from crossrig.ci.plan import CiPlan
from crossrig.model.errors import UsageError
from crossrig.model.units import format_duration

_MOST_CHARACTERS = 500_000
"""A job's outputs may have 1 MB, counted as UTF-16."""
_LONGEST_COMMAND = 1500
JOB_COLUMNS = ("job", "runs", "tasks", "why")
ENTRY_COLUMNS = ("entry", "runner", "tasks", "expected")


def as_matrix(entries: Iterable[MatrixEntry], *, labels: bool = True) -> object:
    return {
        "include": [msgspec.to_builtins(one if labels else msgspec.structs.replace(one, labels=())) for one in entries]
    }


def job_rows(plan: CiPlan) -> list[tuple[str, ...]]:
    return [(one.job, "yes" if one.runs else "no", str(len(one.labels) or ""), one.reason) for one in plan.decisions]


def entry_rows(plan: CiPlan) -> list[tuple[str, ...]]:
    return [
        (
            one.name + (" (experimental)" if one.experimental else ""),
            ", ".join(one.runner),
            str(len(one.labels)),
            format_duration(one.seconds),
        )
        for one in plan.entries
    ]


def write_outputs(plan: CiPlan) -> None:
    """`plan` has a matrix for each stage. Labels are what is left out when there is no room, as commands hold them."""
    if not os.environ.get("GITHUB_OUTPUT"):
        return
    by_stage = {
        stage: as_matrix((one for one in plan.entries if one.stage == stage), labels=False) for stage in plan.stages
    }
    shared = {"schema": 1, "writes": plan.writes, "base": plan.base, "stages": by_stage}
    outputs = {"empty": not plan.entries, "plan": shared}
    for labels in (True, False):
        everything = outputs | {"matrix": as_matrix(plan.entries, labels=labels)}
        text = "".join(f"{name}={json.dumps(value, separators=(',', ':'))}\n" for name, value in everything.items())
        if len(text) <= _MOST_CHARACTERS:
            append("GITHUB_OUTPUT", text)
            return
    raise UsageError(
        "The plan is larger than the 1 MB that a job's outputs may have. Select less, or use fewer shards."
    )


def write_summary(plan: CiPlan, warnings: Sequence[str]) -> None:
    lines = ["## The plan\n", *(f"> {_inert(text)}\n" for text in warnings), *_table(JOB_COLUMNS, job_rows(plan))]
    if plan.entries:
        commands = (one.command if len(one.command) <= _LONGEST_COMMAND else "in its log" for one in plan.entries)
        rows = ((*row, command) for row, command in zip(entry_rows(plan), commands, strict=True))
        lines += _table((*ENTRY_COLUMNS, "at your desk"), rows)
    append("GITHUB_STEP_SUMMARY", "\n".join(lines) + "\n")


def append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="replace") as stream:
            stream.write(text)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    body = (f"| {' | '.join(map(_inert, row))} |" for row in rows)
    return [f"| {' | '.join(header)} |", "|---" * len(header) + "|", *body, ""]


def _inert(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~!$]", r"\\\g<0>", html.escape(" ".join(text.split()), quote=False))
