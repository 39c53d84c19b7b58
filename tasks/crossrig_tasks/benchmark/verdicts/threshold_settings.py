"""`thresholds` in `registry.yaml`: how large a change counts as a regression."""

import re
from typing import Literal, NamedTuple

import msgspec

from crossrig.api import Section, Text, parse_size
from crossrig_tasks.benchmark.results.series import ExactMetric, Metric

_NANOSECONDS = {"ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}
_EXAMPLES = {"time": "2ms", "count": "3", "bytes": "4kB"}


class Limit(NamedTuple):
    amount: float
    relative: bool

    def share_of(self, base: float) -> float:
        return self.amount if self.relative else self.amount / base

    def amount_of(self, base: float) -> float:
        return self.amount * base if self.relative else self.amount


def parse_limit(text: str, metric: Metric = "time") -> Limit:
    found, kind = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(\S*)", text), metric.rpartition("_")[2]
    if found and found[2] == "%":
        return Limit(float(found[1]) / 100, relative=True)
    if found and kind == "time" and found[2] in _NANOSECONDS:
        return Limit(float(found[1]) * _NANOSECONDS[found[2]], relative=False)
    if found and kind == "count" and not found[2]:
        return Limit(float(found[1]), relative=False)
    if found and kind == "bytes" and re.fullmatch("(?i)([kmgt]i?)?b|", found[2]):
        return Limit(parse_size(text), relative=False)
    raise ValueError(f"a share such as 5%, or an amount such as {_EXAMPLES[kind]}")


class Threshold(msgspec.Struct, frozen=True):
    limit: Text
    benchmarks: Text = "*"
    devices: Text = "*"
    metric: Literal["time", ExactMetric] = "time"

    def __post_init__(self) -> None:
        try:
            parse_limit(self.limit, self.metric)
        except ValueError as expected:
            raise ValueError(f'a limit on {self.metric} must be {expected}, but is "{self.limit}".') from None
        if self.metric != "time" and self.devices != "*":
            raise ValueError('a module is the same on every device, so its threshold takes no "devices".')


THRESHOLDS_SECTION = Section("thresholds", tuple[Threshold, ...], ())
