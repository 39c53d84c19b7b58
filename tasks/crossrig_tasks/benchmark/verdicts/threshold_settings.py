"""`thresholds` in `registry.yaml`: how large a change counts as a regression."""

import re
from typing import NamedTuple

import msgspec

from crossrig.api import Section, Text, parse_size
from crossrig_tasks.benchmark.formats.sample import Better
from crossrig_tasks.benchmark.results.metrics import BUILT_IN, BYTES, NANOSECONDS, OF_MODULES, TIME, unit_of

_NANOSECONDS = {"ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}
_EXAMPLES = {NANOSECONDS: "2ms", "": "3", BYTES: "4kB"}


class Limit(NamedTuple):
    amount: float
    relative: bool
    least: float = 0
    """An amount that it is never below."""

    def share_of(self, base: float) -> float:
        """Of a base of 0, a change is taken as a share of 1."""
        if self.relative and base:
            return max(self.amount, self.least / abs(base))
        return self.amount_of(base) / (abs(base) or 1)

    def amount_of(self, base: float) -> float:
        return max(self.amount * abs(base) if self.relative else self.amount, self.least)


def parse_limit(text: str, metric: str = TIME) -> Limit:
    found, unit = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(\S*)", text), unit_of(metric)
    if found and found[2] == "%":
        return Limit(float(found[1]) / 100, relative=True)
    if found and unit == NANOSECONDS and found[2] in _NANOSECONDS:
        return Limit(float(found[1]) * _NANOSECONDS[found[2]], relative=False)
    if found and not unit and not found[2]:
        return Limit(float(found[1]), relative=False)
    if found and unit == BYTES and re.fullmatch("(?i)([kmgt]i?)?b|", found[2]):
        return Limit(parse_size(text), relative=False)
    raise ValueError(f"a share such as 5%, or an amount such as {_EXAMPLES[unit]}")


class Threshold(msgspec.Struct, frozen=True):
    limit: Text
    benchmarks: Text = "*"
    devices: Text = "*"
    metric: Text = TIME
    better: Better | None = None

    def __post_init__(self) -> None:
        try:
            parse_limit(self.limit, self.metric)
        except ValueError as expected:
            raise ValueError(f'a limit on {self.metric} must be {expected}, but is "{self.limit}".') from None
        if self.metric in OF_MODULES and self.devices != "*":
            raise ValueError('a module is the same on every device, so its threshold takes no "devices".')
        if self.better and self.metric in BUILT_IN:
            raise ValueError(f'less {self.metric} is always better, so its threshold takes no "better".')


THRESHOLDS_SECTION = Section("thresholds", tuple[Threshold, ...], ())
