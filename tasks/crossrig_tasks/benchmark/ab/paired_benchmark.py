"""One benchmark task on both sides: its pairs of samples, and the verdict on each series that it times."""

import random
from collections.abc import Callable, Iterator
from statistics import median

import msgspec

from crossrig.api import Batch, Status, Step, Task
from crossrig_tasks.benchmark.ab.sides import id_of
from crossrig_tasks.benchmark.formats.sample import Sample
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.benchmark.measure.sampler import take_sample
from crossrig_tasks.benchmark.results.records import own_name
from crossrig_tasks.benchmark.verdicts.paired_statistics import Comparison
from crossrig_tasks.benchmark.verdicts.records import Verdict


class Arm:
    """One side's task. Its series go by what they add to the task's name."""

    def __init__(self, side: str, batch: Batch, step: Step, journal: Journal, at: int) -> None:
        self.side = side
        self.step = step
        self.times: dict[str, float] = {}
        """Those of its last sample."""
        self.errors: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self._batch = batch
        self._journal = journal
        self._stdout_file = journal.stdout_file(at)
        self._first: Sample | None = None
        self._seconds = 0.0

    @property
    def failure(self) -> str | None:
        outcome = self.step.outcome
        if outcome and outcome.status in (Status.FAILED, Status.BLOCKED, Status.SKIPPED):
            return f"{'skipped ' if outcome.status == Status.SKIPPED else ''}on {self.side}: {outcome.reason}"
        return None

    def sample(self, detail: str) -> None:
        batch, step = self._batch, self.step
        attempt, sample, problem = take_sample(batch, step, self._stdout_file, detail, self._first)
        self._journal.add(f"{self.side} {step.task.label}", step.key, sample)
        self._seconds += attempt.seconds
        if attempt.changed:
            batch.events.warn(f"{attempt.changed} changed while {step.task.label} was measured on {self.side}.")
        if sample is None:
            batch.finish(step, step.conclude(Status.FAILED, problem, exit_code=attempt.exit.code, log=attempt.log))
            return
        first = self._first = self._first or sample
        items = measurement_of(step.task).items
        self.times = {own_name(name, first, items): median(one.times_ns) for name, one in sample.series.items()}
        self.errors |= {own_name(name, first, items): text for name, text in sample.errors.items()}
        self.skipped |= sample.skipped

    def finish(self) -> None:
        if self._first and not self.step.outcome:
            self._batch.finish(self.step, self.step.conclude(Status.RAN, seconds=self._seconds))


def blank_verdict(task: Task) -> Verdict:
    measurement = measurement_of(task)
    return Verdict(
        name=measurement.name,
        id=id_of(task),
        label=task.label,
        device=task.device.name if task.device else "local",
        verified=bool(measurement.claim or measurement.checked_by),
        gates=not (task.device and task.device.experimental),
    )


class PairedBenchmark:
    def __init__(self, base: Arm | None, head: Arm) -> None:
        self.base, self.head = base, head
        self.arms = [one for one in (base, head) if one]
        self.taken = 0
        self._comparisons: dict[str, Comparison] = {}

    @property
    def shared(self) -> list[str]:
        """The series that both sides have timed, without an error."""
        errors = {name for one in self.arms for name in one.errors}
        return [name for name in self.head.times if self.base and name in self.base.times and name not in errors]

    @property
    def undecided(self) -> bool:
        if any(one.step.outcome for one in self.arms):
            return False
        return not self.taken or any(not self._comparisons[name].done for name in self.shared)

    def take_pair(self, detail: str) -> None:
        for one in random.sample(self.arms, len(self.arms)):
            one.sample(detail)
            if one.failure:
                return
        self.taken += 1
        self._count()

    def begin(self, comparison_for: Callable[[Verdict], Comparison]) -> None:
        """Called after the first pair of every benchmark, since only then is the number of series known."""
        self._comparisons = {name: comparison_for(self.blank(name)) for name in self.shared}
        self._count()

    def verdicts(self) -> Iterator[Verdict]:
        if stopped := [one for one in self.arms if one.failure]:
            failed = [one for one in stopped if one.step.outcome and one.step.outcome.status != Status.SKIPPED]
            reason = (failed or stopped)[-1].failure
            yield self.blank("").concluded("failed" if failed else "inconclusive", reason, skipped=not failed)
        elif not self.taken:
            yield self.blank("").concluded("inconclusive", "it was not reached")
        else:
            names = dict.fromkeys(name for one in self.arms for name in (*one.times, *one.errors, *one.skipped))
            yield from map(self._verdict, names)

    def _count(self) -> None:
        for name in self.shared:
            if self.base and name in self._comparisons:
                self._comparisons[name].add(self.base.times[name], self.head.times[name])

    def blank(self, series: str) -> Verdict:
        step = self.head.step
        task, environment = blank_verdict(step.task), step.environment
        return msgspec.structs.replace(
            task,
            name="/".join(filter(None, [task.name, series])),
            id="/".join(filter(None, [task.id, series])),
            environment=environment.description if environment else None,
            emulated=any(one.emulated for one in (step.device, environment) if one),
        )

    def _verdict(self, series: str) -> Verdict:
        found = self.blank(series)
        if not any(series in known for known in (self.head.times, self.head.errors, self.head.skipped)):
            return found.concluded("missing")
        for one in reversed(self.arms):
            if series in one.errors:
                return found.concluded("failed", f"on {one.side}: {one.errors[series]}")
        if series in self.head.skipped:
            reason = f"skipped on {self.head.side}: {self.head.skipped[series]}"
            return found.concluded("inconclusive", reason, skipped=True)
        if not self.base or series not in self.base.times:
            return found.concluded("new", head=self.head.times[series])
        comparison = self._comparisons[series]
        reason = "too noisy to decide without more --pairs" if comparison.done else "stopped before it was decided"
        comparison.stop()
        base, head = comparison.medians
        found = found.concluded(comparison.verdict) if comparison.verdict else found.concluded("inconclusive", reason)
        return msgspec.structs.replace(
            found.with_estimate(comparison.estimate), base=base, head=head, pairs=len(comparison.pairs)
        )
