"""`measuring` in `registry.yaml`: how many samples a benchmark gets, and how long each is."""

from typing import Literal

import msgspec

from crossrig.api import Count, Duration, Section, Text

Recorded = tuple[Literal["instructions", "build_time"], ...]
"""The metrics that a run records only on request."""


class Measuring(msgspec.Struct, frozen=True):
    """The keys of `measuring`: process runs, repetitions within each, and seconds for a repetition and a run."""

    runs: Count = 5
    repetitions: Count = 3
    min_time: Duration = 0.2
    timeout: Duration = 600.0
    record: Recorded = ()
    inferences: Count | None = None
    """The fewest single inferences that each run of a model times."""
    overlay: tuple[Text, ...] = ()
    """Files and folders that every other commit gets from the work tree, before it is measured."""


MEASURING_SECTION = Section("measuring", Measuring, Measuring())
