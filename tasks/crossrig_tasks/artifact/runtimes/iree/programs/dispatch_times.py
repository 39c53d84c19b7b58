"""From the rows that iree-benchmark-module adds for dispatches to a profile."""

import json
import os
import re
from pathlib import Path
from statistics import fmean
from typing import Any

from crossrig_tasks.artifact.programs.operations import operation_frames
from crossrig_tasks.program_api.profiles import Frame, StackSample, refuse_profile, report_profile

_OUTSIDE = Frame("(outside dispatches)", detail="the runtime's own work, and waking its threads")
_NUMBER = re.compile(r"^.*?_(?:dispatch|encoding)_\d+_")
"""It shifts from one compilation to the next."""
_NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
_MOST_UNSEEN = 0.5
"""Dispatches are timed in a pass of their own. So a smaller gap to the whole time may only be noise."""


def report_dispatches(rows: list[Any], origins_file: Path | None) -> list[Any]:
    """Returns the other rows."""
    origins = json.loads(origins_file.read_bytes()) if origins_file else {}
    others, samples = [row for row in rows if "calls" not in row], []
    for row in (row for row in rows if "calls" in row):
        own = origins.get(dispatch := row["name"].partition("/")[2], {})
        name = _NUMBER.sub("", dispatch)
        calls = own.get("calls") or [name]  # One dispatch serves all the operations that need the same code.
        samples += [
            StackSample(operation_frames(name, one, own.get("fused", ())), nanoseconds(row) / len(calls))
            for one in calls
        ]
    if not samples:
        refuse_profile("IREE reports no times of dispatches on this device. Capture a trace with Tracy instead")
    whole, seen = (
        fmean(nanoseconds(row) for row in others if row["run_type"] == "iteration"),
        sum(one.weight for one in samples),
    )
    samples += [StackSample([_OUTSIDE], whole - seen)] if whole - seen > _MOST_UNSEEN * whole else []
    report_profile(samples, "ns", exact="QEMU_COUNT_CLOCK" in os.environ)
    return others


def nanoseconds(row: Any) -> float:
    return float(row["real_time"] * _NANOSECONDS[row["time_unit"]])
