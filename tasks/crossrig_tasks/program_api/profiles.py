"""What a profiler's program writes: call stacks, each with its cost."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, NoReturn

PROFILE = "CROSSRIG_PROFILE"
"""Names the file to write."""
SERIES = "CROSSRIG_PROFILE_SERIES"
"""What the profiled series adds to its task's name. It may be empty."""
SCHEMA = 1
ProfileUnit = Literal["samples", "ns", "instructions", "bytes"]


class Frame(NamedTuple):
    """A function, or whatever else a profiler gives a cost to."""

    name: str
    file: str = ""
    """Its source file, or else its library."""
    scope: str = ""
    """What tells it from others of its name, and is the same in every build."""
    detail: str = ""
    operation: str = ""
    """For part of a model, what it computes. Two sides' frames are then matched by this, and not by name."""
    fused: tuple[str, ...] = ()
    """The other operations that it computes."""


class StackSample(NamedTuple):
    """The cost of one call stack."""

    frames: Sequence[Frame]
    """The outermost first. The cost is the last one's own."""
    weight: float
    time_ns: int | None = None
    """When it was taken, by any clock. With this, a framework's set-up can be left out."""


def report_profile(
    samples: Iterable[StackSample], unit: ProfileUnit = "samples", *, exact: bool = False, without_setup: bool = False
) -> None:
    """Write the profile of this run. A unit of `ns` or `bytes` means that the weights are those of one iteration.

    `exact` says that another run would give the same. `without_setup` says that it covers only what is timed.
    """
    places: dict[Frame, int] = {}
    rows = [[[places.setdefault(frame, len(places)) for frame in one.frames], *one[1:]] for one in samples]
    _write(unit=unit, exact=exact, without_setup=without_setup, frames=list(places), samples=rows)


def refuse_profile(reason: str) -> NoReturn:
    """End this program. `reason` says why there is no profile and how to get one, and is shown after the verdict."""
    _write(problem=reason)
    sys.exit(0)


def _write(**fields: object) -> None:
    with open(os.environ[PROFILE], "w") as file:
        json.dump({"schema": SCHEMA, **fields}, file)
