"""What `ab` and `compare` conclude. docs/reference/json.md describes each field."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import msgspec

from crossrig_tasks.benchmark.results.series import Metric
from crossrig_tasks.benchmark.verdicts.paired_statistics import Estimate

VerdictKind = Literal["failed", "regressed", "inconclusive", "missing", "improved", "new", "unchanged"]
WORST_FIRST: tuple[VerdictKind, ...] = get_args(VerdictKind)


class Subject(NamedTuple):
    name: str
    device: str | None
    """None for a module."""


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    verdict: VerdictKind = "inconclusive"
    id: str
    label: str | None = None
    metric: Metric = "time"
    device: str | None = None
    environment: str | None = None
    emulated: bool = False
    base: float | None = None
    head: float | None = None
    change: float | None = None
    interval: tuple[float, float] | None = None
    threshold: float | None = None
    pairs: int | None = None
    reason: str | None = None
    skipped: bool = False
    verified: bool = False
    gates: bool = True
    base_commit: str | None = None
    command: str | None = None

    def concluded(self, verdict: VerdictKind, reason: str | None = None, **more: object) -> "Verdict":
        return msgspec.structs.replace(self, verdict=verdict, reason=reason, **more)

    def with_estimate(self, found: Estimate) -> "Verdict":
        interval = (found.low, found.high) if math.isfinite(found.high) else None
        return msgspec.structs.replace(self, change=found.change, interval=interval)

    @property
    def subject(self) -> Subject:
        return Subject(self.name, self.device)

    @property
    def bad(self) -> bool:
        return self.gates and self.verdict in ("failed", "regressed")


class Verdicts(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = 1
    base: str
    head: str
    benchmarks: Sequence[Verdict]
    warnings: Sequence[str] = ()


def worst_first(verdicts: Sequence[Verdict]) -> list[Verdict]:
    def rank(one: Verdict) -> tuple[bool, int, float, str]:
        change = one.change or 0
        return not one.gates, WORST_FIRST.index(one.verdict), change if one.verdict == "improved" else -change, one.name

    return sorted(verdicts, key=rank)
