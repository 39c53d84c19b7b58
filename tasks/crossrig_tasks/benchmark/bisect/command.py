"""Find the commit behind a regression, by paired comparisons along the first parents from GOOD to BAD.

It follows the selected series that has become worse by most. Your checkout is not touched.

examples:
  crossrig bisect --good v1.2 //libs/math:speed
  crossrig bisect --good HEAD~40 --bad origin/main //libs/math:speed --series BM_Sort/1024
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from crossrig.api import (
    Cancelled,
    Commits,
    Plugins,
    UsageError,
    add_selectors,
    cancel_on_signals,
    current_folder,
    open_workspace,
    printable,
    temporary_checkout_folder,
)
from crossrig_tasks.benchmark.ab.comparison import add_measuring_options
from crossrig_tasks.benchmark.bisect.comparisons import BisectStep, CommitComparisons
from crossrig_tasks.benchmark.bisect.search import Search, SuspectRange
from crossrig_tasks.benchmark.history.publishing import VerdictPublisher, add_publish
from crossrig_tasks.benchmark.profile.planning import add_profiler, check_profiler
from crossrig_tasks.benchmark.verdicts import causes, formatting, output
from crossrig_tasks.benchmark.verdicts.paired_statistics import Rule
from crossrig_tasks.benchmark.verdicts.records import Cause, ProfileSummary, Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds

_MOST_LISTED = 20


class Conclusion(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = 1
    benchmark: Verdict
    culprit: str | None
    candidates: Sequence[str]
    steps: Sequence[BisectStep]
    warnings: Sequence[str]
    causes: Sequence[Cause] = ()
    profile: ProfileSummary | None = None
    base_commit: str | None = None
    head_commit: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser, required=True)
    parser.add_argument("--good", required=True, metavar="REF", help="a commit from before the regression")
    parser.add_argument("--bad", default="HEAD", metavar="REF", help="one that has it (default: HEAD)")
    parser.add_argument("--series", default="", metavar="TEXT", help="only series whose names hold this")
    output.add_verdict_options(parser)
    add_measuring_options(parser)
    why = "profile the culprit and its parent, and name the causes (default: yes)"
    parser.add_argument("--why", action=argparse.BooleanOptionalAction, default=True, help=why)
    add_profiler(parser)
    add_publish(parser)


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.affected:
        raise UsageError("bisect takes no --affected. Name the benchmarks with a pattern.")
    workspace = open_workspace(plugins, arguments.mode)
    root, commits = workspace.root, Commits(workspace.root)
    line = _line(commits, arguments)
    thresholds = Thresholds(workspace, arguments.threshold, arguments.metric)
    thresholds.check()
    check_profiler(workspace.plugins, arguments.profiler)
    publisher = VerdictPublisher(arguments, plugins)
    with (
        cancel_on_signals() as cancel,
        temporary_checkout_folder(root) as fixed,
        temporary_checkout_folder(root) as moving,
    ):
        trials = CommitComparisons(workspace, (fixed, moving), arguments, thresholds, cancel)
        whole, finding = trials.worst(line[0], line[-1], current_folder(root)), None
        if whole.verdict == "regressed":

            def probe(earlier: int, later: int, rule: Rule) -> Verdict | None:
                return trials.probe(whole, line[earlier], line[later], rule)

            finding = Search(len(line) - 1, whole.worsening.change, whole.threshold or 0, probe).find()
        if finding and finding.own and arguments.why:
            with suppress(Cancelled):
                finding = finding._replace(own=trials.explained(finding.own, line[finding.after], line[finding.last]))
    slack = 0 if whole.interval else whole.threshold or 0
    if finding and finding.own and finding.own.worsening.high < whole.worsening.low - slack:
        trials.warnings["The culprit is only part of the regression. Look for the rest before it and after it."] = None
    candidates = line[finding.after + 1 : finding.last + 1] if finding else []
    culprit = candidates[0] if finding and finding.own else None
    conclusion = Conclusion(
        benchmark=whole,
        culprit=culprit,
        candidates=candidates,
        steps=trials.steps,
        warnings=list(trials.warnings),
        base_commit=line[0],
        head_commit=line[-1],
    )
    if finding and finding.own:
        conclusion = msgspec.structs.replace(conclusion, causes=finding.own.causes, profile=finding.own.profile)
    for warning in conclusion.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if arguments.json:
        output.print_json(conclusion)
    else:
        print(*map(printable, _lines(conclusion, finding, commits, root)), sep="\n")
    publisher.publish(conclusion)
    return 0 if culprit else 1


def _line(commits: Commits, arguments: argparse.Namespace) -> list[str]:
    """The good commit, and then those that lead to the bad one."""
    good, bad = commits.require(arguments.good, "--good"), commits.require(arguments.bad, "--bad")
    if good == bad or commits.merge_base(good, bad) != good:
        raise UsageError(f'--good "{arguments.good}" must be an ancestor of --bad "{arguments.bad}".')
    return [good, *reversed(commits.first_parents(bad, after=good))]


def _lines(conclusion: Conclusion, finding: SuspectRange | None, commits: Commits, root: Path) -> list[str]:
    whole, candidates = conclusion.benchmark, conclusion.candidates
    lines = [f"{whole.name}, from the good commit to the bad: {whole.verdict}, {formatting.measured(whole)}."]
    if finding is None:
        advice = " More --pairs may show one." if whole.verdict == "inconclusive" else ""
        return [*lines, f"There is no regression to look for.{advice}"]
    if own := finding.own:
        against = f"Against {conclusion.steps[-1].against[:12]}: {formatting.measured(own)}."
        why = ["", *causes.terminal_lines(own, root)] if own.profile else []
        return [*lines, f"The culprit is {commits.describe(candidates[0])}.", against, *why]
    skipped = {step.commit: step.reason for step in conclusion.steps if step.verdict == "skipped"}
    unmeasurable = len(candidates) > 1 and all(commit in skipped for commit in candidates[:-1])
    cause = "Commits that cannot be measured leave" if unmeasurable else "The noise leaves"
    cause = "A gradual slowdown leaves" if finding.gradual else cause
    lines.append(f"{cause} a range, and not one commit. It is among these:")
    for commit in candidates[:_MOST_LISTED]:
        lines.append(f"  {commits.describe(commit)}" + (f"  skipped: {skipped[commit]}" if commit in skipped else ""))
    if len(candidates) > _MOST_LISTED:
        lines.append(f"  and {len(candidates) - _MOST_LISTED} more, up to {candidates[-1][:12]}")
    return lines
