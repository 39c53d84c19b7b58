"""Running a benchmark under its profiler, and reading what that wrote."""

import dataclasses
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from crossrig.api import Batch, Status, Step, all_variables, read_at_most, suggest
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.sample import Sample, Series
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.benchmark.measure.observed import observed_step
from crossrig_tasks.benchmark.measure.sampler import MAX_BYTES, SampleAttempt, format_of, take_sample, usage_file
from crossrig_tasks.benchmark.results.metrics import INSTRUCTIONS
from crossrig_tasks.benchmark.results.records import own_name
from crossrig_tasks.program_api.measuring.usage import USAGE, Usage
from crossrig_tasks.program_api.profiles import PROFILE, SCHEMA, SERIES, Frame, ProfileUnit

Stack = tuple[Frame, ...]
_Key = TypeVar("_Key")
_Row = tuple[list[int], float, int | None]


class NoProfile(Exception):
    """The message says why, and what to do about it."""


class _ProfileFile(msgspec.Struct):
    schema: int
    problem: str | None = None
    unit: ProfileUnit = "samples"
    exact: bool = False
    without_setup: bool = False
    frames: list[Frame] = []
    samples: list[_Row] = []


class Profile(NamedTuple):
    """One run's."""

    shares: Mapping[Stack, float]
    """They add up to 1."""
    value: float | None
    """What they are shares of, if the profiler knows that: an iteration's time or instructions, or a size."""
    exact: bool = False
    resolution: float = 0
    has_setup: bool = False
    """Whether it also covers a framework's set-up, or its other series."""
    is_whole: bool = True
    """Whether it is of whole iterations and nothing else, rather than cut out of a framework's run."""


class Recorder:
    """For one series of one side. Each method raises NoProfile."""

    def __init__(self, batch: Batch, step: Step, series: str | None, stdout_file: str) -> None:
        """With no series, it is for all of the command."""
        if step.outcome:
            raise NoProfile(f"It could not be profiled: {step.outcome.reason}")
        self._batch, self._series, self._stdout_file = batch, series, stdout_file
        self._measurement, self._format = measurement_of(step.task), format_of(batch, step)
        self.profiler = self._measurement.profiler or ""
        self._given, self._seconds = step, 0.0
        self._whole = _with_variables(step, {SERIES: series or ""})
        self._step = self._whole
        if series and self._format and self._format.only_series:
            self._step = _with_variables(step, self._format.only_series(series, all_variables(step.task, os.environ)))

    def profile(self) -> Profile:
        if not self.profiler:
            raise NoProfile("No profiler works on its device")
        file = f"{self._stdout_file}.profile"
        (path := self._batch.workspace.root / file).unlink(missing_ok=True)
        taken = self._take({PROFILE: file})
        found = _decode(read_at_most(path, MAX_BYTES)) if path.exists() else None
        if found and found.problem:
            raise NoProfile(found.problem)
        if not (found and taken.sample):
            raise NoProfile(f"The run under {self.profiler} failed: {(taken.problem or 'no profile').rstrip('.')}")
        if self._series and found.unit != "bytes" and not self._own(taken.sample):
            raise NoProfile(
                f'It has no series "{self._series}".{suggest(self._series, taken.sample.series)}'.rstrip(".")
            )
        return self._of_series(found, taken.sample)

    def usage(self) -> Usage | None:
        """Of a run with no profiler. None if its threads cannot be watched."""
        usage = self._take({USAGE: usage_file(self._stdout_file)}).usage
        return usage if usage and usage.blocked_ns is not None else None

    def close(self) -> None:
        if self._seconds:
            self._batch.finish(self._given, self._given.conclude(Status.RAN, seconds=self._seconds))

    def _take(self, files: Mapping[str, str]) -> SampleAttempt:
        step = observed_step(self._step, self._format, in_duet=False) if USAGE in files else self._step
        taken = take_sample(self._batch, step, self._stdout_file, "profiling", None, files, quiet=True)
        self._seconds += taken.attempt.seconds
        if self._step is not self._whole and not (taken.sample and self._own(taken.sample)):
            self._step = self._whole  # The framework has not understood which series was meant.
            return self._take(files)
        return taken

    def _own(self, sample: Sample) -> Series | None:
        named = {own_name(name, sample, self._measurement.items): one for name, one in sample.series.items()}
        if self._series is None:
            return next(iter(named.values())) if len(named) == 1 else None
        return named.get(self._series)

    def _of_series(self, found: _ProfileFile, sample: Sample) -> Profile:
        own, rows = self._own(sample), found.samples
        is_whole = found.unit in ("ns", "bytes") or self._measurement.format == "time"
        timed = None if is_whole or not (own and self._format) else _timed_part(found, own, self._format)
        is_alone = sum(bool(one.times_ns or INSTRUCTIONS in one.metrics) for one in sample.series.values()) == 1
        rows = timed if timed and is_alone else rows
        weights = totals((tuple(found.frames[at] for at in places), weight) for places, weight, _ in rows)
        if (total := sum(weights.values())) <= 0:
            raise NoProfile(f"It is too short for {self.profiler} to take a sample. Give it more work to do")
        count = own.metrics.get(INSTRUCTIONS) if own else None
        return Profile(
            {stack: weight / total for stack, weight in weights.items() if weight},
            count.value if count else None if found.unit == "samples" else total,
            found.exact,
            count.resolution if count else 0,
            has_setup=not (is_whole or (is_alone and (timed or found.without_setup))),
            is_whole=is_whole,
        )


def totals(costs: Iterable[tuple[_Key, float]]) -> dict[_Key, float]:
    found: dict[_Key, float] = {}
    for key, cost in costs:
        found[key] = found.get(key, 0) + cost
    return found


def record_in_turns(recorders: Sequence[Recorder], deadline: float, *, fewest: int) -> Iterator[list[list[Profile]]]:
    """Each one's profiles so far, after every round from the `fewest` on. Exact profiles take only one round.

    No later round begins that would end after the deadline, which is by `time.monotonic`.
    """
    began, rounds = time.monotonic(), list[list[Profile]]()
    while len(rounds) < fewest or began + (time.monotonic() - began) * (1 + 1 / len(rounds)) < deadline:
        rounds.append([recorder.profile() for recorder in recorders])
        is_exact = all(profile.exact for profile in rounds[-1])
        if is_exact or len(rounds) >= fewest:
            yield [list(profiles) for profiles in zip(*rounds, strict=True)]
        if is_exact:
            return


def _with_variables(step: Step, variables: Mapping[str, str]) -> Step:
    return dataclasses.replace(step, task=replace(step.task, env={**step.task.env, **variables}))


def _decode(data: bytes | None) -> _ProfileFile:
    if data is None:
        raise NoProfile(f"Its profile is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    try:
        found = msgspec.json.decode(data, type=_ProfileFile)
    except msgspec.DecodeError as error:
        raise NoProfile(f"Its profile cannot be read: {error}") from None
    if found.schema != SCHEMA or not all(places for places, _, _ in found.samples):
        raise NoProfile("Its profile cannot be read: it has an empty stack, or another schema")
    return found


def _timed_part(found: _ProfileFile, own: Series, result_format: ResultFormat) -> Sequence[_Row]:
    """The samples from a framework's timing loop. Empty if they cannot be told from the others."""
    names = ((frame.name.rpartition(".")[2], frame.file) for frame in found.frames)
    if loops := {at for at, name in enumerate(names) if name == result_format.timing_loop}:
        return [row for row in found.samples if not loops.isdisjoint(row[0])]
    times = [when for _, _, when in found.samples if when is not None]
    if own.last_repetition_ns and times:
        began = max(times) - own.last_repetition_ns
        return [row for row in found.samples if (row[2] or 0) > began]
    return []
