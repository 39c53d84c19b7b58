"""A sample: what one process run of a benchmark's command measured."""

import msgspec


class BadSample(Exception):
    """The message completes a sentence whose subject is the benchmark."""


class Series(msgspec.Struct, frozen=True):
    times_ns: list[float]
    """One for each repetition inside the process."""
    items: float | None = None
    """How many items one iteration handles."""


class Sample(msgspec.Struct, frozen=True):
    series: dict[str, Series]
    peak_memory_bytes: int | None
    tools: dict[str, str]
    predictions: dict[str, str] = {}
    """Why a series should be the fastest of those whose names differ from its own only after the last slash."""
