"""From what a profiler wrote to the profile of one series, and taking as many of those as the time allows."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from crossrig.api import suggest
from crossrig_tasks.benchmark.formats.sample import Series
from crossrig_tasks.benchmark.profile.runs import NoProfile, Run, TaskRuns
from crossrig_tasks.benchmark.results.metrics import INSTRUCTIONS
from crossrig_tasks.program_api.profiles import SCHEMA, Frame, ProfileUnit

Stack = tuple[Frame, ...]
_Key = TypeVar("_Key")
_Row = tuple[list[int], float, int | None]
_MOST_EMPTY_ROUNDS = 3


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
    """They add up to 1, unless there are none."""
    value: float | None
    """What they are shares of, if the profiler knows that: an iteration's time or instructions, or a size."""
    exact: bool = False
    resolution: float = 0
    has_setup: bool = False
    """Whether it also covers a framework's set-up, or its other series."""
    is_whole: bool = True
    """Whether it is of whole iterations and nothing else, rather than cut out of a framework's run."""


def totals(costs: Iterable[tuple[_Key, float]]) -> dict[_Key, float]:
    found: dict[_Key, float] = {}
    for key, cost in costs:
        found[key] = found.get(key, 0) + cost
    return found


def record_in_turns(
    sides: Sequence[TaskRuns], series: str | None, deadline: float, *, fewest: int
) -> Iterator[list[list[Profile]]]:
    """Each side's profiles so far, after every round from the `fewest` on. Exact profiles take only one round.

    No later round begins that would end after the deadline, which is by `time.monotonic`. Raises NoProfile.
    """
    if not all(side.measurement.profiler or side.step.outcome for side in sides):
        raise NoProfile("No profiler supports it on its device")
    rounds, empty, began = list[list[Profile]](), 0, time.monotonic()
    for runs in zip(*(side.of(series) for side in sides), strict=True):
        profiles = [_profile_of(side, run, series) for side, run in zip(sides, runs, strict=True)]
        is_exact = all(profile.exact for profile in profiles)
        if is_exact or all(profile.shares for profile in profiles):
            rounds.append(profiles)
        elif (empty := empty + 1) >= _MOST_EMPTY_ROUNDS + len(rounds):
            raise NoProfile(f"It does too little work for {sides[-1].measurement.profiler} to take samples")
        if is_exact or len(rounds) >= fewest:
            yield [list(own) for own in zip(*rounds, strict=True)]
            if is_exact or 2 * time.monotonic() - began > deadline:
                return
        began = time.monotonic()


def _profile_of(side: TaskRuns, run: Run, series: str | None) -> Profile:
    found, sample = _decode(run.profile) if run.profile else None, run.taken.sample
    if found and found.problem:
        raise NoProfile(found.problem)
    if not (found and sample):
        problem = (run.taken.problem or "no profile").rstrip(".")
        raise NoProfile(f"The run under {side.measurement.profiler} failed: {problem}")
    if not (own := side.own(sample, series)) and series:
        raise NoProfile(f'It has no series "{series}".{suggest(series, sample.series)}'.rstrip("."))
    is_whole = found.unit in ("ns", "bytes") or side.measurement.format == "time"
    is_alone = sum(bool(one.times_ns or INSTRUCTIONS in one.metrics) for one in sample.series.values()) == 1
    loop = side.format.timing_loop if side.format else None
    has_callers = found.unit == "samples"
    timed = _timed_part(found, own if is_alone else None, loop) if has_callers and not is_whole else []
    weights = totals((tuple(found.frames[at] for at in places), weight) for places, weight, _ in timed or found.samples)
    total, count = sum(weights.values()), own and own.metrics.get(INSTRUCTIONS)
    return Profile(
        {stack: weight / total for stack, weight in weights.items() if weight},
        count.value if count else None if found.unit == "samples" else total,
        found.exact,
        count.resolution if count else 0,
        has_setup=not (is_whole or (is_alone and (timed or found.without_setup))),
        is_whole=is_whole,
    )


def _decode(data: bytes) -> _ProfileFile:
    try:
        found = msgspec.json.decode(data, type=_ProfileFile)
    except msgspec.DecodeError as error:
        raise NoProfile(f"Its profile cannot be read: {error}") from None
    if found.schema != SCHEMA or not all(places for places, _, _ in found.samples):
        raise NoProfile("Its profile cannot be read: it has an empty stack, or another schema")
    return found


def _timed_part(found: _ProfileFile, only: Series | None, timing_loop: str | None) -> Sequence[_Row]:
    """The samples of a framework's iterations. Empty if they cannot be told from the others."""
    names = (f"{frame.name} {frame.file}" for frame in found.frames)
    loops = {at for at, name in enumerate(names) if timing_loop and re.search(timing_loop, name)}
    within = [row for row in found.samples if not loops.isdisjoint(row[0])]
    times = [when for _, _, when in within or found.samples if when is not None]
    if not times:
        return within
    # A sampled stack may lack its outer frames, so there they only tell when the loop has ended.
    ended = max(times)
    began = ended - only.last_repetition_ns if only and only.last_repetition_ns else ended
    return [row for row in found.samples if began < (row[2] or 0) <= ended]
