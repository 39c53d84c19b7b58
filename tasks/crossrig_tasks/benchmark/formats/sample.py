"""A sample: what one process run of a benchmark's command measured."""

import statistics
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

NANOSECONDS = {"ps": 1e-3, "ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}
_MOST_TIMES = 1001
_LONGEST_NS = 1e18
LARGEST_VALUE = 1e100
Better = Literal["lower", "higher"]


class BadSample(Exception):
    """A benchmark's output cannot be used. The message follows its name, as in "printed no timings"."""


class Reading(msgspec.Struct, frozen=True):
    """The values of one metric other than time."""

    values: list[float]
    """In a sample, one for each repetition. In results, one for each sample."""
    unit: str = ""
    better: Better = "lower"
    exact: bool = False
    """Whether another run is sure to give the same."""
    resolution: float = 0
    """A difference of up to this much is no change, whatever the threshold."""

    @property
    def value(self) -> float:
        """Their median."""
        return statistics.median(self.values)


class Series(msgspec.Struct, frozen=True):
    """What one process run has measured of one thing."""

    times_ns: list[float]
    """One for each repetition inside the process. It may be empty if there are `metrics`."""
    items: float | None = None
    """How many items one iteration handles."""
    cpu_times_ns: list[float] = []
    """The CPU time of those repetitions. A duet needs it."""
    metrics: dict[str, Reading] = {}
    """By name."""
    last_repetition_ns: float | None = None
    """How long all the iterations of its last repetition took. A profile of that time holds no set-up."""


class Inference(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a model's runtime reports beside its mean times."""

    latencies_ns: list[float] = []
    """Those of single inferences, once it is warm."""
    load_ns: float | None = None
    first_ns: float | None = None
    first_token_ns: float | None = None
    tokens_per_second: float | None = None


class Sample(msgspec.Struct, frozen=True):
    """What one process run of a benchmark's command measured."""

    series: dict[str, Series]
    """By name."""
    peak_memory_bytes: int | None = None
    tools: dict[str, str] = {}
    """The version of each."""
    predictions: dict[str, str] = {}
    """Why a series should be the fastest of those whose names differ from its own only after the last slash."""
    errors: dict[str, str] = {}
    """What went wrong with each series that has no times."""
    skipped: dict[str, str] = {}
    """Why the harness chose not to time each of these series."""
    warnings: list[str] = []
    """What else the user should know, such as that a row with no name was left out."""
    inference: Inference | None = None
    """For a model."""

    @property
    def may_vary(self) -> bool:
        """Whether another run could tell more."""
        series = self.series.values()
        return any(one.times_ns or not all(reading.exact for reading in one.metrics.values()) for one in series)


def warnings_of(sample: Sample) -> Iterator[str]:
    """A line for each thing that the harness reported, and that gave no timing."""
    yield from (f"{name} has no timing: {why}" for name, why in sample.errors.items())
    yield from (f"{name} was skipped: {why}" for name, why in sample.skipped.items())
    yield from sample.warnings


def in_nanoseconds(name: str, times: Sequence[float | None], scale: float) -> list[float]:
    """Of a great many, evenly spaced quantiles are kept, and the median is one of them."""
    # A loop that the compiler has removed takes less than the last digit that is kept.
    found = [round(exact := (time or 0) * scale, 6) or exact for time in times]
    for given, time in zip(times or [None], found or [0], strict=True):
        if not 0 < time < _LONGEST_NS:
            raise BadSample(f"reported the time {given} for {name}")
    if len(found) <= _MOST_TIMES:
        return found
    found.sort()
    return [found[round(at * (len(found) - 1) / (_MOST_TIMES - 1))] for at in range(_MOST_TIMES)]
