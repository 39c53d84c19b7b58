"""One side of one comparison: a benchmark that is sampled, or builds that are timed."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from crossrig.api import Batch, Status, Step, Task
from crossrig_tasks.benchmark.formats.sample import Reading, Sample
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.benchmark.measure.module_statistics import module_statistics
from crossrig_tasks.benchmark.measure.observed import observed_step
from crossrig_tasks.benchmark.measure.sampler import SampleAttempt, format_of, take_sample, usage_file
from crossrig_tasks.benchmark.results.metrics import (
    BUILD_TIME,
    BYTES,
    NANOSECONDS,
    OF_MODULES,
    PEAK_MEMORY,
    TIME,
    unit_of,
)
from crossrig_tasks.benchmark.results.records import own_name
from crossrig_tasks.program_api.measuring.usage import DUET, USAGE, Usage

Key = tuple[str, str]
"""What a series adds to its task's name, and a metric."""
_UNUSABLE = (Status.FAILED, Status.BLOCKED, Status.SKIPPED, Status.CANCELLED)
_WITHOUT_COMPILER_CACHES = {"CCACHE_DISABLE": "1", "SCCACHE_RECACHE": "1"}


class Arm(ABC):
    """`task` is the one that was selected, and `steps` are those that are run for it."""

    def __init__(self, side: str, task: Task, batch: Batch, steps: Sequence[Step]) -> None:
        self.side, self.task, self.batch, self.steps = side, task, batch, steps
        self.readings: dict[Key, Reading] = {}
        """Those of its last run alone."""
        self.errors: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self.problem = next((step.outcome for step in steps if step.outcome and step.outcome.status in _UNUSABLE), None)
        self.seconds = 0.0

    @property
    def failure(self) -> str | None:
        if self.problem and self.problem.status != Status.CANCELLED:
            return f"{'skipped ' if self.problem.status == Status.SKIPPED else ''}on {self.side}: {self.problem.reason}"
        return None

    @property
    def has_run(self) -> bool:
        return bool(self.readings or self.errors or self.skipped)

    @abstractmethod
    def sample(self, detail: str, *, observed: bool) -> None:
        """Run alone. With `observed`, a benchmark also finds what its command used."""

    def finish(self) -> None:
        for step in self.steps:
            own = self.problem if self.problem and self.problem.label == step.task.label else None
            if not step.outcome and (own or self.has_run):
                self.batch.finish(step, own or step.conclude(Status.RAN, seconds=self.seconds))


class BuildArm(Arm):
    def __init__(self, side: str, task: Task, batch: Batch, steps: Sequence[Step]) -> None:
        super().__init__(side, task, batch, steps)
        uncached = (replace(step.task, env=step.task.env | _WITHOUT_COMPILER_CACHES) for step in steps)
        changed = (dataclasses.replace(step, task=task) for step, task in zip(steps, uncached, strict=True))
        self._builders = [] if self.problem else list(map(batch.builder, changed))

    def sample(self, detail: str, *, observed: bool) -> None:
        seconds = 0.0
        for build in self._builders:
            if not (outcome := build(detail)).succeeded:
                self.problem = outcome
                return
            seconds += outcome.seconds
        self.seconds += seconds
        self.readings = {("", BUILD_TIME): Reading([seconds * 1e9], NANOSECONDS)}


class BenchmarkArm(Arm):
    def __init__(self, side: str, task: Task, batch: Batch, step: Step, journal: Journal, at: int) -> None:
        super().__init__(side, task, batch, [step])
        self.step, self.format = step, format_of(batch, step)
        self.cpu_times: dict[str, float] = {}
        """Of each series, in the fastest repetition of its last run alone."""
        self.usage: Usage | None = None
        self._journal = journal
        self._stdout_file = journal.stdout_file(at)
        self.start_file = f"{self._stdout_file}.start"
        self._first: Sample | None = None
        self._measurement = measurement_of(step.task)
        source = None if self.problem or self._measurement.counts else self._measurement.module
        module = source and module_statistics(batch, source)
        sizes = {metric: size for metric in OF_MODULES if (size := getattr(module, metric, None)) is not None}
        self._sizes = {("", metric): Reading([size], unit_of(metric), exact=True) for metric, size in sizes.items()}

    def sample(self, detail: str, *, observed: bool) -> None:
        taken = self._take(detail, {USAGE: usage_file(self._stdout_file)} if observed else {})
        self._journal.add(f"{self.side} {self.step.task.label}", self.step.key, taken.sample)
        if not (sample := self.accept(taken)):
            return
        self._first, self.usage = self._first or sample, taken.usage
        earlier_peak = self.readings.get(("", PEAK_MEMORY))
        self.readings, self.cpu_times = dict(self._sizes), {}
        for name, one in sample.series.items():
            own = self.own_name(name)
            self.readings |= {(own, TIME): Reading(one.times_ns, NANOSECONDS)} if one.times_ns else {}
            self.readings |= {(own, metric): reading for metric, reading in one.metrics.items()}
            self.cpu_times |= {own: min(one.cpu_times_ns)} if one.cpu_times_ns else {}
        is_emulated = self.step.device and self.step.device.emulated
        if peak := sample.peak_memory_bytes or (taken.usage and not is_emulated and taken.usage.peak_memory_bytes):
            self.readings.setdefault(("", PEAK_MEMORY), Reading([peak], BYTES))
        elif earlier_peak and observed:
            self.errors[""] = "it reported its peak memory in some runs and not in others"
        self.errors |= {self.own_name(name): text for name, text in sample.errors.items()}
        self.skipped |= sample.skipped

    def sample_in_duet(self, detail: str) -> SampleAttempt:
        """For a thread of its own. Give the result to `accept`."""
        return self._take(detail, {USAGE: usage_file(self._stdout_file), DUET: self.start_file})

    def accept(self, taken: SampleAttempt, explanation: str = "") -> Sample | None:
        attempt = taken.attempt
        self.seconds += attempt.seconds
        if attempt.changed:
            self.batch.events.warn(
                f"{attempt.changed} changed while {self.step.task.label} was measured on {self.side}."
            )
        if taken.sample is None:
            reason = f"{taken.problem}{explanation}"
            self.problem = self.step.conclude(Status.FAILED, reason, exit_code=attempt.exit.code, log=attempt.log)
            self.finish()
        return taken.sample

    @property
    def is_small(self) -> bool:
        """Whether its peak memory is only what it has inherited."""
        peak = self.readings.get(("", PEAK_MEMORY))
        return bool(self.usage and peak and self.usage.peak_memory_bytes == peak.value <= self.usage.inherited_bytes)

    @property
    def first_errors(self) -> Collection[str]:
        return self._first.errors.keys() if self._first else ()

    def own_name(self, series: str) -> str:
        assert self._first
        return own_name(series, self._first, self._measurement.items)

    def _take(self, detail: str, files: Mapping[str, str]) -> SampleAttempt:
        step = observed_step(self.step, self.format, in_duet=DUET in files) if files else self.step
        return take_sample(self.batch, step, self._stdout_file, detail, self._first, files)
