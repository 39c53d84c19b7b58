"""Taking a pair of every open contest, round after round, with the machine held alone."""

import argparse
import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from crossrig.cancel import Cancel
from crossrig.cli.run import add_placing, placing_of
from crossrig.cli.selectors import argument
from crossrig.errors import Cancelled
from crossrig.running.batch import Batch
from crossrig.units import count, format_duration, parse_duration
from crossrig_tasks.benchmark.journal import Journal
from crossrig_tasks.pairing.contest import Contest, Entrant, blank_verdict
from crossrig_tasks.pairing.preparing import with_both_prepared
from crossrig_tasks.pairing.sides import Sides
from crossrig_tasks.pairing.unlike import unlike
from crossrig_tasks.verdicts.paired import FEWEST_PAIRS, MOST_PAIRS, USUAL_PAIRS, Comparison, Rule, design
from crossrig_tasks.verdicts.records import Verdict

RuleFor = Callable[[Verdict], Rule | None]
"""A series with no rule takes no more pairs."""


class Measured(NamedTuple):
    verdicts: list[Verdict]
    warnings: list[str]


def add_effort(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    pairs = f"at most so many pairs of runs for a benchmark (default: {USUAL_PAIRS})"
    add("--pairs", type=argument(_parse_pairs), default=USUAL_PAIRS, metavar="N", help=pairs)
    add("--budget", type=argument(parse_duration), metavar="TIME", help="start no pair after measuring for this long")
    add_placing(parser)
    parser.set_defaults(passed=[])


def _parse_pairs(text: str) -> int:
    if not (text.isdecimal() and FEWEST_PAIRS <= int(text) <= MOST_PAIRS):
        raise ValueError(f"a number from {FEWEST_PAIRS} to {MOST_PAIRS}")
    return int(text)


def measure(sides: Sides, arguments: argparse.Namespace, cancel: Cancel, rule_for: RuleFor) -> Measured:
    """After an interrupt, it has what the pairs so far can tell. With none, it raises Cancelled."""
    gone = [sides.base.workspace.plan.tasks[match.base] for match in sides.matches if match.base and not match.head]
    found = Measured([blank_verdict(task).saying("missing") for task in gone], [])

    def use(base: Batch, head: Batch) -> None:
        journals = {batch: Journal(batch.workspace.root) for batch in (base, head)}
        contests = list(_contests(sides, base, head, journals))
        found.warnings.extend(unlike(sides, contests))
        rounds = _Rounds(contests, arguments.pairs, arguments.budget or math.inf)
        with suppress(Cancelled), head.alone():
            for journal in journals.values():
                journal.begin({})
            rounds.take(rule_for)
        if rounds.spent:
            found.warnings.append(
                f"The budget of {format_duration(arguments.budget)} was spent before all was decided."
            )
        for contest in contests:
            found.verdicts.extend(contest.verdicts())
            for one in contest.entrants:
                one.finish()

    with_both_prepared(sides, placing_of(arguments), arguments.passed, cancel, use)
    return found


def _contests(sides: Sides, base: Batch, head: Batch, journals: dict[Batch, Journal]) -> Iterator[Contest]:
    steps, places = {batch: {step.task.label: step for step in batch.steps} for batch in journals}, itertools.count()

    def entrant(side: str, batch: Batch, label: str) -> Entrant:
        return Entrant(side, batch, steps[batch][label], journals[batch], next(places))

    for match in sides.matches:
        if match.head:
            earlier = entrant(sides.base.name, base, match.base) if match.base else None
            yield Contest(earlier, entrant(sides.head.name, head, match.head))


class _Rounds:
    def __init__(self, contests: list[Contest], most_pairs: int, budget: float) -> None:
        self._contests = contests
        self._most_pairs = most_pairs
        self._budget = budget
        self.spent = False

    def take(self, rule_for: RuleFor) -> None:
        deadline = time.monotonic() + self._budget
        try:
            self._round(math.inf)  # Whatever the budget, since it also finds what crashes.
        finally:
            self._begin(rule_for)
        while not self.spent and any(contest.open for contest in self._contests):
            self._round(deadline)

    def _begin(self, rule_for: RuleFor) -> None:
        judged = sum(bool(rule_for(contest.blank(name))) for contest in self._contests for name in contest.shared)
        plan = design(self._most_pairs, judged)
        for contest in self._contests:
            contest.begin(lambda blank: Comparison(plan, rule_for(blank)))

    def _round(self, deadline: float) -> None:
        waiting = [contest for contest in self._contests if contest.open]
        for contest in waiting:
            if time.monotonic() > deadline:
                self.spent = True
                return
            number = f"pair {contest.taken + 1} of at most {self._most_pairs}"
            contest.take_pair(f"{number}; {count(len(waiting), 'benchmark')} undecided")
