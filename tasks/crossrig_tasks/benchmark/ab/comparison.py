"""A paired comparison from end to end: prepare the base, prepare the head, measure, judge."""

import argparse
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import NamedTuple

from crossrig.api import (
    Batch,
    Cancel,
    Cancelled,
    add_mode,
    add_run_options,
    argument_type,
    format_duration,
    parse_duration,
    prepare_tasks,
    run_options_of,
)
from crossrig_tasks.benchmark.ab.arms import Arm, BenchmarkArm, BuildArm
from crossrig_tasks.benchmark.ab.judged_series import blank_verdict
from crossrig_tasks.benchmark.ab.mismatches import mismatches
from crossrig_tasks.benchmark.ab.paired_benchmark import PairedBenchmark, RuleFor
from crossrig_tasks.benchmark.ab.plan import PlannedComparison, plan_comparisons, with_counting_tasks
from crossrig_tasks.benchmark.ab.progress import CombinedProgress
from crossrig_tasks.benchmark.ab.rounds import Rounds
from crossrig_tasks.benchmark.ab.sides import Side, Sides
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import measurement_of, selection_with
from crossrig_tasks.benchmark.results.metrics import BUILD_TIME, INSTRUCTIONS
from crossrig_tasks.benchmark.verdicts.paired_statistics import FEWEST_PAIRS, MOST_PAIRS, USUAL_PAIRS
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds


class Measured(NamedTuple):
    verdicts: list[Verdict]
    warnings: list[str]


def add_measuring_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    method = 'pairs: the sides take turns; duet: they run at once; auto, the default: a duet if "duet: true"'
    add("--method", choices=("auto", "pairs", "duet"), default="auto", help=method)
    pairs = f"at most so many pairs of runs for a benchmark (default: {USUAL_PAIRS}, or {MOST_PAIRS} with --budget)"
    add("--pairs", type=argument_type(_parse_pairs), metavar="N", help=pairs)
    add(
        "--budget",
        type=argument_type(parse_duration),
        metavar="TIME",
        help="start no pair after measuring for this long",
    )
    add_run_options(parser)
    add_mode(parser)
    parser.set_defaults(passed=[])


def _parse_pairs(text: str) -> int:
    if not (text.isdecimal() and FEWEST_PAIRS <= int(text) <= MOST_PAIRS):
        raise ValueError(f"a number from {FEWEST_PAIRS} to {MOST_PAIRS}")
    return int(text)


def compare_sides(
    sides: Sides, arguments: argparse.Namespace, cancel: Cancel, thresholds: Thresholds, rule_for: RuleFor
) -> Measured:
    """After an interrupt, it has what the pairs so far can tell. With none, it raises Cancelled."""
    sides = with_counting_tasks(sides) if INSTRUCTIONS in thresholds.metrics else sides
    planned = list(plan_comparisons(sides, thresholds.metrics))
    possible = [one for one in planned if not one.obstacle]
    base_labels = [label for one in possible for label in one.base]
    head_labels = [label for one in possible for label in one.head]
    with closing(CombinedProgress(sides.head.workspace)) as progress, ExitStack() as runs:

        def prepare(side: Side, prefix: str, labels: Sequence[str]) -> Batch:
            selection = selection_with(side.workspace, labels, arguments.passed)
            options = run_options_of(arguments, keep_going=True, own_paths=True, temporary=bool(side.origin))
            listener = progress.listener(prefix, side.workspace.root)
            return runs.enter_context(prepare_tasks(side.workspace, selection, options, [listener], cancel))

        if sides.base.workspace is sides.head.workspace:
            base = head = prepare(sides.head, "", [*base_labels, *head_labels])
        else:
            base = prepare(sides.base, f"{sides.base.name} ", base_labels)
            head = prepare(sides.head, f"{sides.head.name} ", head_labels)

        journals = {batch: Journal(batch.workspace.root) for batch in (base, head)}
        arms = _Arms(journals)
        benchmarks = [arms.pair_up(one, sides, (base, head), thresholds, arguments.method) for one in possible]
        warnings = mismatches(sides, benchmarks)
        most_pairs = arguments.pairs or (MOST_PAIRS if arguments.budget else USUAL_PAIRS)
        rounds = Rounds(benchmarks, most_pairs, arguments.budget or math.inf)
        with suppress(Cancelled), head.alone():
            for journal in journals.values():
                journal.begin({})
            rounds.take(rule_for, partial(_check_metrics, sides, planned, benchmarks, thresholds))
        if rounds.spent:
            warnings.append(f"The budget of {format_duration(arguments.budget)} was spent before all was decided.")

        verdicts = [verdict for benchmark in benchmarks for verdict in benchmark.verdicts()]
        for arm in (arm for benchmark in benchmarks for arm in benchmark.arms):
            arm.finish()
    return Measured([*_unmeasured(sides, planned), *verdicts], warnings)


def _check_metrics(
    sides: Sides, planned: Sequence[PlannedComparison], benchmarks: Sequence[PairedBenchmark], thresholds: Thresholds
) -> None:
    """What has failed or was skipped might have had any."""
    arms = [arm for benchmark in benchmarks for arm in benchmark.arms]
    if any(match.head for match in sides.matches) and not any(arm.problem or arm.errors for arm in arms):
        skipped = {one.metric for one in planned if one.obstacle}
        thresholds.require_metrics(skipped | {metric for arm in arms for _, metric in arm.readings})


class _Arms:
    def __init__(self, journals: Mapping[Batch, Journal]) -> None:
        self._journals = journals
        self._steps = {batch: {step.task.label: step for step in batch.steps} for batch in journals}
        self._places = itertools.count()

    def pair_up(
        self, one: PlannedComparison, sides: Sides, batches: tuple[Batch, Batch], thresholds: Thresholds, method: str
    ) -> PairedBenchmark:
        base = self._arm(sides.base, batches[0], one.match.base, one.base, one.metric) if one.base else None
        head = self._arm(sides.head, batches[1], one.match.head, one.head, one.metric)
        wants_duet = measurement_of(head.task).duet if method == "auto" else method == "duet"
        return PairedBenchmark(base, head, thresholds, one.metric, wants_duet=wants_duet)

    def _arm(self, side: Side, batch: Batch, selected: str | None, labels: Sequence[str], metric: str) -> Arm:
        task, steps = side.workspace.plan.tasks[selected or ""], [self._steps[batch][label] for label in labels]
        if metric == BUILD_TIME:
            return BuildArm(side.name, task, batch, steps)
        return BenchmarkArm(side.name, task, batch, steps[0], self._journals[batch], next(self._places))


def _unmeasured(sides: Sides, planned: Iterable[PlannedComparison]) -> Iterator[Verdict]:
    for match in sides.matches:
        if match.base and not match.head:
            yield blank_verdict(sides.base.workspace.plan.tasks[match.base]).concluded("missing")
    for one in planned:
        if one.obstacle and one.match.head:
            blank = blank_verdict(sides.head.workspace.plan.tasks[one.match.head]).of_metric(one.metric, asked=True)
            yield blank.concluded("inconclusive", f"skipped: {one.obstacle}", skipped=True)
