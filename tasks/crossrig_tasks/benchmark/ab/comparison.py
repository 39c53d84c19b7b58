"""A paired comparison from end to end: prepare the base, prepare the head, measure, judge."""

import argparse
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from crossrig.api import (
    Batch,
    Cancel,
    Cancelled,
    Selection,
    add_mode,
    add_run_options,
    argument_type,
    format_duration,
    parse_duration,
    prepare_tasks,
    run_options_of,
)
from crossrig_tasks.benchmark.ab.mismatches import mismatches
from crossrig_tasks.benchmark.ab.paired_benchmark import Arm, PairedBenchmark, blank_verdict
from crossrig_tasks.benchmark.ab.progress import CombinedProgress
from crossrig_tasks.benchmark.ab.rounds import Rounds, RuleFor
from crossrig_tasks.benchmark.ab.sides import Side, Sides
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.verdicts.paired_statistics import FEWEST_PAIRS, MOST_PAIRS, USUAL_PAIRS
from crossrig_tasks.benchmark.verdicts.records import Verdict


class Measured(NamedTuple):
    verdicts: list[Verdict]
    warnings: list[str]


def add_measuring_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    pairs = f"at most so many pairs of runs for a benchmark (default: {USUAL_PAIRS})"
    add("--pairs", type=argument_type(_parse_pairs), default=USUAL_PAIRS, metavar="N", help=pairs)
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


def compare_sides(sides: Sides, arguments: argparse.Namespace, cancel: Cancel, rule_for: RuleFor) -> Measured:
    """After an interrupt, it has what the pairs so far can tell. With none, it raises Cancelled."""
    base_labels = [match.base for match in sides.matches if match.base and match.head]
    head_labels = [match.head for match in sides.matches if match.head]
    with closing(CombinedProgress(sides.head.workspace)) as progress, ExitStack() as runs:

        def prepare(side: Side, prefix: str, labels: Sequence[str]) -> Batch:
            selection = Selection.of(side.workspace, labels).with_arguments(arguments.passed)
            options = run_options_of(arguments, keep_going=True, own_paths=True, temporary=bool(side.origin))
            listener = progress.listener(prefix, side.workspace.root)
            return runs.enter_context(prepare_tasks(side.workspace, selection, options, [listener], cancel))

        if sides.base.workspace is sides.head.workspace:
            base = head = prepare(sides.head, "", [*base_labels, *head_labels])
        else:
            base = prepare(sides.base, f"{sides.base.name} ", base_labels)
            head = prepare(sides.head, f"{sides.head.name} ", head_labels)

        journals = {batch: Journal(batch.workspace.root) for batch in (base, head)}
        benchmarks = list(_pair_up(sides, base, head, journals))
        warnings = mismatches(sides, benchmarks)
        rounds = Rounds(benchmarks, arguments.pairs, arguments.budget or math.inf)
        with suppress(Cancelled), head.alone():
            for journal in journals.values():
                journal.begin({})
            rounds.take(rule_for)
        if rounds.spent:
            warnings.append(f"The budget of {format_duration(arguments.budget)} was spent before all was decided.")

        verdicts = [*_missing(sides), *(verdict for benchmark in benchmarks for verdict in benchmark.verdicts())]
        for arm in (arm for benchmark in benchmarks for arm in benchmark.arms):
            arm.finish()
    return Measured(verdicts, warnings)


def _pair_up(sides: Sides, base: Batch, head: Batch, journals: dict[Batch, Journal]) -> Iterator[PairedBenchmark]:
    steps, places = {batch: {step.task.label: step for step in batch.steps} for batch in journals}, itertools.count()

    def arm(side: Side, batch: Batch, label: str) -> Arm:
        return Arm(side.name, batch, steps[batch][label], journals[batch], next(places))

    for match in sides.matches:
        if match.head:
            earlier = arm(sides.base, base, match.base) if match.base else None
            yield PairedBenchmark(earlier, arm(sides.head, head, match.head))


def _missing(sides: Sides) -> list[Verdict]:
    labels = [match.base for match in sides.matches if match.base and not match.head]
    return [blank_verdict(sides.base.workspace.plan.tasks[label]).concluded("missing") for label in labels]
