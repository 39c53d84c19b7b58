"""What `ab` and `compare` conclude. docs/reference/json.md describes each field."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import msgspec

from crossrig_tasks.benchmark.formats.sample import Better
from crossrig_tasks.benchmark.results.metrics import NANOSECONDS, TIME, unit_of
from crossrig_tasks.benchmark.verdicts.paired_statistics import Estimate

VerdictKind = Literal["failed", "regressed", "inconclusive", "missing", "improved", "new", "unchanged"]
WORST_FIRST: tuple[VerdictKind, ...] = get_args(VerdictKind)
Method = Literal["pairs", "duet", "exact", "range", "history"]


class Subject(NamedTuple):
    name: str
    device: str | None
    """None for a module."""


class Cause(msgspec.Struct, frozen=True):
    name: str
    base: float
    head: float
    share: float | None
    file: str = ""
    detail: str = ""


class Cost(msgspec.Struct, frozen=True):
    name: str
    file: str
    detail: str
    cost: float
    share: float


class ProfileSummary(msgspec.Struct, frozen=True, kw_only=True):
    profiler: str | None = None
    metric: str | None = None
    unit: str = ""
    notes: Sequence[str] = ()
    sections: Sequence[Cause] = ()
    heaviest: dict[str, Sequence[Cost]] | None = None
    flame_graph: str | None = None
    speedscope: str | None = None
    seconds: float = 0


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    verdict: VerdictKind = "inconclusive"
    id: str
    label: str | None = None
    metric: str = TIME
    unit: str = NANOSECONDS
    better: Better = "lower"
    method: Method = "pairs"
    device: str | None = None
    environment: str | None = None
    emulated: bool = False
    base: float | None = None
    head: float | None = None
    base_cpu: float | None = None
    head_cpu: float | None = None
    change: float | None = None
    interval: tuple[float, float] | None = None
    threshold: float | None = None
    resolution: float = 0
    pairs: int | None = None
    reason: str | None = None
    seconds_to_decide: float | None = None
    skipped: bool = False
    verified: bool = False
    gates: bool = True
    asked: bool = True
    base_commit: str | None = None
    command: str | None = None
    causes: Sequence[Cause] = ()
    profile: ProfileSummary | None = None

    def concluded(self, verdict: VerdictKind, reason: str | None = None, **more: object) -> "Verdict":
        return msgspec.structs.replace(self, verdict=verdict, reason=reason, **more)

    def with_estimate(self, found: Estimate) -> "Verdict":
        interval = (found.low, found.high) if math.isfinite(found.high) else None
        return msgspec.structs.replace(self, change=found.change, interval=interval)

    def of_metric(self, metric: str, *, asked: bool) -> "Verdict":
        """From one of time."""
        name = self.name if metric == TIME else f"{self.name} [{metric}]"
        return msgspec.structs.replace(
            self, name=name, metric=metric, unit=unit_of(metric), asked=asked, gates=self.gates and asked
        )

    def oriented(self, found: Estimate) -> Estimate:
        """So that more is worse."""
        return found if self.better == "lower" else Estimate(-found.change, -found.high, -found.low)

    @property
    def worsening(self) -> Estimate:
        """Its change and its interval, oriented. An exact change is its own interval."""
        change = self.change or 0
        unknown = (change, change) if self.method == "exact" else (-math.inf, math.inf)
        return self.oriented(Estimate(change, *(self.interval or unknown)))

    @property
    def subject(self) -> Subject:
        return Subject(self.name if self.metric == TIME else self.name.removesuffix(f" [{self.metric}]"), self.device)

    @property
    def has_changed(self) -> bool:
        return self.verdict in ("regressed", "improved")

    @property
    def bad(self) -> bool:
        return self.gates and self.verdict in ("failed", "regressed")


class Verdicts(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = 1
    base: str
    head: str
    benchmarks: Sequence[Verdict]
    warnings: Sequence[str] = ()
    base_commit: str | None = None
    head_commit: str | None = None


def worst_first(verdicts: Sequence[Verdict]) -> list[Verdict]:
    def rank(one: Verdict) -> tuple[bool, int, float, str]:
        change = one.worsening.change
        return not one.gates, WORST_FIRST.index(one.verdict), change if one.verdict == "improved" else -change, one.name

    return sorted(verdicts, key=rank)
