"""Paired comparisons between any two commits, in two checkouts that move."""

import argparse
import sys
from pathlib import Path
from typing import Literal

import msgspec

from crossrig.api import Cancel, Commits, CrossrigError, UsageError, Workspace, printable, suggest
from crossrig_tasks.benchmark.ab.comparison import Measured, compare_sides
from crossrig_tasks.benchmark.ab.paired_benchmark import RuleFor
from crossrig_tasks.benchmark.ab.sides import (
    Match,
    Side,
    Sides,
    chosen_benchmarks,
    comparable,
    counterparts,
    id_of,
    side_at,
)
from crossrig_tasks.benchmark.ab.why import Explainer
from crossrig_tasks.benchmark.verdicts import formatting
from crossrig_tasks.benchmark.verdicts.paired_statistics import Rule
from crossrig_tasks.benchmark.verdicts.records import Method, Verdict, VerdictKind
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds


class BisectStep(msgspec.Struct, frozen=True, kw_only=True):
    commit: str
    against: str
    verdict: VerdictKind | Literal["skipped"]
    change: float | None = None
    interval: tuple[float, float] | None = None
    pairs: int | None = None
    method: Method | None = None
    reason: str | None = None


class CommitComparisons:
    def __init__(
        self,
        own: Workspace,
        folders: tuple[Path, Path],
        arguments: argparse.Namespace,
        thresholds: Thresholds,
        cancel: Cancel,
    ) -> None:
        self._own = own
        self._folders = folders
        self._arguments = arguments
        self._thresholds = thresholds
        self._cancel = cancel
        self._task_id = ""
        self.steps: list[BisectStep] = []
        self.warnings: dict[str, None] = {}

    def worst(self, good: str, bad: str, folder: str) -> Verdict:
        """Compares all that is selected. `probe` then follows the series that this returns."""
        base, head = self._sides(good, bad)
        labels = chosen_benchmarks(self._arguments, head.workspace, folder)
        matches = [
            Match(its, label) for label, its in counterparts(labels, head.workspace, base.workspace).items() if its
        ]
        if not matches:
            raise UsageError(f"The good commit, {good[:12]}, has none of the selected benchmarks.")

        def wanted(one: Verdict) -> bool:
            return self._arguments.series in one.name

        found = self._measure(
            Sides(base, head, matches), lambda one: self._thresholds.rule(one) if wanted(one) else None
        )
        judged = [one for one in found.verdicts if one.pairs and wanted(one)]
        if not judged:
            for one in (one for one in found.verdicts if one.verdict == "failed" or one.skipped):
                raise CrossrigError(printable(f"Both ends must be measurable, but {one.name} is not: {one.reason}."))
            names = [one.name for one in found.verdicts if one.pairs]
            raise UsageError(f"The two ends share no such series.{suggest(self._arguments.series, names)}")
        worst = max(
            judged, key=lambda one: (one.verdict == "regressed", one.verdict == "inconclusive", one.worsening.change)
        )
        self._task_id = id_of(head.workspace.plan.tasks[worst.label or ""])
        self._thresholds = self._thresholds.only(worst.metric)
        self._record(good, bad, worst)
        return worst

    def probe(self, series: Verdict, earlier: str, commit: str, rule: Rule) -> Verdict | None:
        own = series.id.removeprefix(self._task_id)
        try:
            base, head = self._sides(earlier, commit)
            match = Match(*(self._label_in(side.workspace, series) for side in (base, head)))
            wanted = (id_of(head.workspace.plan.tasks[match.head or ""]) + own, series.metric)
            measured = self._measure(
                Sides(base, head, [match]), lambda one: rule if (one.id, one.metric) == wanted else None
            ).verdicts
            whole_task = (one for one in measured if one.verdict == "failed" or one.skipped)
            found = next((one for one in measured if (one.id, one.metric) == wanted), None) or next(whole_task, None)
        except UsageError as error:
            found = Verdict(name=series.name, id=series.id, reason=" ".join(str(error).split()))
        if found and found.pairs:
            self._record(earlier, commit, found)
            return found
        reason = (found and found.reason) or "it does not time this series"
        self._report(BisectStep(commit=commit, against=earlier, verdict="skipped", reason=reason), reason)
        return None

    def explained(self, found: Verdict, earlier: str, commit: str) -> Verdict:
        """`found` is what `probe` gave for these two."""
        base, head = self._sides(earlier, commit)
        match = Match(*(self._label_in(side.workspace, found) for side in (base, head)))
        explainer = Explainer(Sides(base, head, [match]), self._arguments, self._cancel, self._own.root)
        return explainer.explained([found])[0]

    def _sides(self, earlier: str, commit: str) -> tuple[Side, Side]:
        base = side_at(earlier[:8], self._own, earlier, self._folders[0], may_predate=True)
        return base, side_at(commit[:8], self._own, commit, self._folders[1], may_predate=True)

    def _label_in(self, workspace: Workspace, series: Verdict) -> str:
        labels = {id_of(workspace.plan.tasks[label]): label for label in comparable(workspace, workspace.plan.tasks)}
        if (label := labels.get(self._task_id, series.label)) not in labels.values():
            raise UsageError(f"it has no {series.label}")
        return label or ""

    def _measure(self, sides: Sides, rule_for: RuleFor) -> Measured:
        found = compare_sides(sides, self._arguments, self._cancel, self._thresholds, rule_for)
        self._cancel.check()
        self.warnings |= dict.fromkeys(found.warnings)
        return found

    def _record(self, earlier: str, commit: str, found: Verdict) -> None:
        figures = {
            name: getattr(found, name) for name in ("verdict", "change", "interval", "pairs", "method", "reason")
        }
        said = formatting.measured(found) if found.pairs else found.reason
        self._report(BisectStep(commit=commit, against=earlier, **figures), said)

    def _report(self, step: BisectStep, detail: str | None) -> None:
        self.steps.append(step)
        line = f"{Commits(self._own.root).describe(step.commit)} against {step.against[:12]}: {step.verdict}, {detail}"
        print(printable(line), end="\n\n", file=sys.stderr)
