"""Running a benchmark for a profile, with as few of its other series as its framework allows."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from crossrig.api import Batch, Step, all_variables, read_at_most
from crossrig_tasks.benchmark.formats.sample import Sample, Series
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, measurement_of
from crossrig_tasks.benchmark.measure.observed import observed_step
from crossrig_tasks.benchmark.measure.sampler import MAX_BYTES, SampleAttempt, format_of, take_sample, usage_file
from crossrig_tasks.benchmark.results.records import own_name
from crossrig_tasks.program_api.measuring.usage import USAGE
from crossrig_tasks.program_api.profiles import PROFILE, SERIES


class NoProfile(Exception):
    """The message says why, and what to do about it."""


class Run(NamedTuple):
    taken: SampleAttempt
    profile: bytes | None


class TaskRuns:
    """One prepared task. If it has no profiler, its runs find what it used."""

    def __init__(self, batch: Batch, step: Step, stdout_file: str) -> None:
        self.batch, self.step, self._stdout_file = batch, step, stdout_file
        self.measurement, self.format = measurement_of(step.task), format_of(batch, step)
        self.seconds = 0.0
        self._whole: list[Run] = []

    def of(self, series: str | None) -> Iterator[Run]:
        """As many as are wanted. Those of the whole command are taken once, and serve all its series."""
        if self.step.outcome:
            raise NoProfile(f"It could not be profiled: {self.step.outcome.reason}")
        if self.measurement.format == NO_FORMAT:
            yield from (self._take({SERIES: series or ""}) for _ in itertools.count())
        if series and self.format and self.format.only_series:
            given, others = all_variables(self.step.task, os.environ), set[str]()
            while True:
                run = self._take({SERIES: series, **self.format.only_series(series, sorted(others), given)})
                if not (run.taken.sample and self.own(run.taken.sample, series)):
                    break  # The framework has not understood which series was meant.
                more = run.taken.sample.series.keys() - {series} - others
                others |= more
                yield from () if more else [run]
        for at in itertools.count():
            self._whole += [self._take({SERIES: ""})] if at == len(self._whole) else []
            yield self._whole[at]

    def own(self, sample: Sample, series: str | None) -> Series | None:
        """With no name, its only series."""
        named = {own_name(name, sample, self.measurement.items): one for name, one in sample.series.items()}
        if series is None:
            return next(iter(named.values())) if len(named) == 1 else None
        return named.get(series)

    def _take(self, variables: Mapping[str, str]) -> Run:
        step = dataclasses.replace(self.step, task=replace(self.step.task, env={**self.step.task.env, **variables}))
        file = f"{self._stdout_file}.profile"
        (path := self.batch.workspace.root / file).unlink(missing_ok=True)
        if self.measurement.profiler:
            files = {PROFILE: file}
        else:
            step, files = observed_step(step, self.format, in_duet=False), {USAGE: usage_file(self._stdout_file)}
        taken = take_sample(self.batch, step, self._stdout_file, "profiling", None, files, quiet=True)
        self.seconds += taken.attempt.seconds
        if not path.exists():
            return Run(taken, None)
        if (profile := read_at_most(path, MAX_BYTES)) is None:
            raise NoProfile(f"Its profile is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        return Run(taken, profile)
