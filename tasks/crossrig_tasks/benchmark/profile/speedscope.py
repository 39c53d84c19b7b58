"""Profiles in speedscope's format, which other viewers read too."""

from collections.abc import Mapping

from crossrig_tasks.benchmark.profile.recording import Stack
from crossrig_tasks.benchmark.results.metrics import BYTES, NANOSECONDS
from crossrig_tasks.program_api.profiles import Frame

_UNITS = {NANOSECONDS: "nanoseconds", BYTES: "bytes"}


def speedscope(title: str, sides: Mapping[str, Mapping[Stack, float]], unit: str) -> dict[str, object]:
    places: dict[Frame, int] = {}
    profiles = [
        {
            "type": "sampled",
            "name": name,
            "unit": _UNITS.get(unit, "none"),
            "startValue": 0,
            "endValue": sum(costs.values()),
            "samples": [[places.setdefault(frame, len(places)) for frame in stack] for stack in costs],
            "weights": list(costs.values()),
        }
        for name, costs in sides.items()
    ]
    return {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": title,
        "exporter": "crossrig",
        "shared": {"frames": [{"name": frame.name} | ({"file": frame.file} if frame.file else {}) for frame in places]},
        "profiles": profiles,
    }
