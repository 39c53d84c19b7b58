"""One task on both sides: taking its pairs and duets, and the verdict on each metric of each series."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from crossrig.api import Status, Task
from crossrig_tasks.benchmark.ab import guards
from crossrig_tasks.benchmark.ab.arms import Arm, BenchmarkArm, Key
from crossrig_tasks.benchmark.ab.duet import reason_not_to_share, take_duet
from crossrig_tasks.benchmark.ab.outlook import with_outlook
from crossrig_tasks.benchmark.ab.series_comparison import SeriesComparison, Way
from crossrig_tasks.benchmark.ab.sides import id_of
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.benchmark.results.metrics import OF_MODULES, PEAK_MEMORY, TIME
from crossrig_tasks.benchmark.verdicts.paired_statistics import Design, Rule
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds
from crossrig_tasks.program_api.measuring.usage import Usage

RuleFor = Callable[[Verdict], Rule | None]
"""A series with no rule takes no more pairs."""


def blank_verdict(task: Task) -> Verdict:
    measurement = measurement_of(task)
    return Verdict(
        name=measurement.name,
        id=id_of(task),
        label=task.label,
        device=task.device.name if task.device else "local",
        verified=bool(measurement.claim or measurement.checked_by),
        gates=not (task.device and task.device.experimental),
    )


class PairedBenchmark:
    def __init__(self, base: Arm | None, head: Arm, thresholds: Thresholds, metric: str, *, wants_duet: bool) -> None:
        """`metric` is that of its verdict if it fails as a whole."""
        self.base, self.head = base, head
        self.arms = [one for one in (base, head) if one]
        self.taken: Counter[Way] = Counter()
        self.seconds: dict[Way, float] = {"pairs": 0, "duet": 0}
        self._thresholds = thresholds
        self._metric = metric
        self._sampled = (base, head) if isinstance(base, BenchmarkArm) and isinstance(head, BenchmarkArm) else None
        self._cannot_share = next(filter(None, map(reason_not_to_share, self._sampled or ())), None)
        self._wants_duet = wants_duet and metric == TIME
        self._usages: list[tuple[Usage, Usage]] = []
        self._comparisons: dict[Key, SeriesComparison] = {}

    @property
    def shared(self) -> list[Key]:
        """What is judged and both sides have measured, without an error."""
        errors = {name for one in self.arms for name in one.errors}
        both = (key for key in self._judged(self.head) if self.base and key in self.base.readings)
        return [key for key in both if key[0] not in errors]

    @property
    def next_way(self) -> Way | None:
        """None once all is decided."""
        if any(one.problem for one in self.arms):
            return None
        if not self.taken or self._waiting() is guards.State.OPEN:
            return "pairs"
        needs = {one.needs for one in self._open().values()}
        return "duet" if "duet" in needs else "pairs" if "pairs" in needs else None

    def take(self, way: Way, detail: str) -> None:
        began = time.monotonic()
        if self._take_duet(detail) if way == "duet" else self._take_turns(detail):
            self.taken[way] += 1
        self.seconds[way] += time.monotonic() - began

    def begin(self, plan: Design, rule_for: RuleFor) -> None:
        """Called after the first pair of every benchmark, since only then is the number of series known."""
        for key in self.shared:
            blank, in_duets = self.blank(key), self._wants_duet and key[1] == TIME
            limit = self._thresholds.limit(blank)
            comparison = self._comparisons[key] = SeriesComparison(
                blank, plan, rule_for(blank), limit, in_duets=in_duets, by_harness=self._has_harness
            )
            comparison.heed(self._obstacle_to_duets(key[0]) or self._obstacle_on_this_system() or guards.State.CLEAR)
        self._count_pair()

    def verdicts(self) -> Iterator[Verdict]:
        whole = self._named("", self._metric, asked=True)
        if stopped := [one for one in self.arms if one.failure]:
            failed = [one for one in stopped if one.problem and one.problem.status != Status.SKIPPED]
            reason = (failed or stopped)[-1].failure
            yield whole.concluded("failed" if failed else "inconclusive", reason, skipped=not failed)
        elif not self.taken:
            yield whole.concluded("inconclusive", "it was not reached")
        else:
            untimed = dict.fromkeys(name for one in self.arms for name in (*one.errors, *one.skipped))
            measured = dict.fromkeys(key for one in self.arms for key in self._judged(one) if key[0] not in untimed)
            yield from map(self._verdict, measured)
            yield from map(self._verdict_without_values, untimed)

    def blank(self, key: Key) -> Verdict:
        found = self._named(*key, asked=self._is_asked_for(key))
        base, head = (arm.readings.get(key) if arm else None for arm in (self.base, self.head))
        return self._thresholds.describe(found, base, either) if (either := head or base) else found

    def _named(self, series: str, metric: str, *, asked: bool) -> Verdict:
        step, task = self.head.steps[-1], blank_verdict(self.head.task)
        return replace(
            task,
            name="/".join(filter(None, [task.name, series])),
            id="/".join(filter(None, [task.id, series])),
            environment=step.environment.description if step.environment else None,
            emulated=any(one.emulated for one in (step.device, step.environment) if one),
        ).of_metric(metric, asked=asked)

    def _is_asked_for(self, key: Key) -> bool:
        """A module's thresholds were written for `compare`."""
        if key[1] in OF_MODULES and not (key[0] or self._thresholds.metrics):
            return False
        return self._thresholds.asks_for(self._named(key[0], TIME, asked=True).subject, key[1])

    def _judged(self, arm: Arm) -> Iterator[Key]:
        """A series that has no time is shown by its other metrics."""
        for key in arm.readings:
            is_shown = not self._thresholds.metrics and (key[0], TIME) not in arm.readings and key[1] != PEAK_MEMORY
            if is_shown or self._is_asked_for(key):
                yield key

    def _open(self) -> dict[Key, SeriesComparison]:
        errors = {name for one in self.arms for name in one.errors}
        return {key: one for key, one in self._comparisons.items() if key[0] not in errors}

    def _take_turns(self, detail: str) -> bool:
        is_guarding = not self._cannot_share and (self._wants_duet if not self.taken else bool(self._in_duets()))
        observed = is_guarding or self._is_asked_for(("", PEAK_MEMORY))
        for one in random.sample(self.arms, len(self.arms)):
            one.sample(detail, observed=observed)
            if one.problem:
                return False
        self._count_pair()
        return True

    def _take_duet(self, detail: str) -> bool:
        assert self._sampled
        if (times := take_duet(*self._sampled, detail)) is None:
            return False
        for (series, _), comparison in self._open().items():
            comparison.add_duet(times.get(series))
        return True

    def _count_pair(self) -> None:
        base, head = (arm.usage for arm in self._sampled) if self._sampled else (None, None)
        self._usages += [(base, head)] if base and head else []
        for key, comparison in self._open().items():
            assert self.base
            comparison.add_pair(self.base.readings[key], self.head.readings[key], self._cpu_times(key[0]), self._usages)
        finding = self._waiting()
        for comparison in self._in_duets():
            comparison.heed(finding)

    def _in_duets(self) -> list[SeriesComparison]:
        return [one for one in self._open().values() if one.in_duets]

    def _waiting(self) -> guards.Finding:
        if not (in_duets := self._in_duets()):
            return guards.State.CLEAR
        timed = sum(metric == TIME for _, metric in self.head.readings)
        return guards.waiting(self._usages, min(one.threshold for one in in_duets), timed)

    @property
    def _has_harness(self) -> bool:
        return any(arm.format and arm.format.name != "time" for arm in self._sampled or ())

    def _cpu_times(self, series: str) -> tuple[float, float] | None:
        base, head = (arm.cpu_times.get(series) for arm in self._sampled) if self._sampled else (None, None)
        return (base, head) if base and head else None

    def _obstacle_to_duets(self, series: str) -> str | None:
        can_switch = all(arm.format and arm.format.for_cpu_time for arm in self._sampled or ())
        return self._cannot_share or (
            None if can_switch or self._cpu_times(series) else "its harness reports no CPU time"
        )

    def _obstacle_on_this_system(self) -> str | None:
        is_observed = all(arm.usage and arm.usage.blocked_ns is not None for arm in self._sampled or ())
        return None if is_observed else "a duet needs Linux, and python3 where the task runs"

    def _verdict(self, key: Key) -> Verdict:
        if key not in self.head.readings:
            return self.blank(key).concluded("missing", base=self.base and self.base.readings[key].value)
        if key not in self._comparisons:
            return self.blank(key).concluded("new", head=self.head.readings[key].value)
        comparison = self._comparisons[key]
        found, is_spent = comparison.verdict()
        if key[1] == PEAK_MEMORY and found.verdict == "unchanged" and any(arm.is_small for arm in self._sampled or ()):
            return found.concluded("inconclusive", "its peak is hidden by that of the Python that starts it")
        fallback = comparison.reason_for_turns and f"measured in turns, as {comparison.reason_for_turns}"
        if found.verdict != "inconclusive" or found.method not in ("pairs", "duet"):
            return replace(found, reason=fallback)
        if shown := comparison.unconfirmed:
            return replace(
                found,
                reason=f"its duets say {shown}, but a few more runs alone must confirm that. Give it more --budget",
            )
        cause = "too noisy to decide without more --pairs" if is_spent else "stopped before it was decided"
        way: Way = "duet" if found.method == "duet" else "pairs"
        seconds = self.seconds[way] / self.taken[way]
        return with_outlook(found, "; ".join(filter(None, [fallback, cause])), seconds, self._remedy(key, comparison))

    def _remedy(self, key: Key, comparison: SeriesComparison) -> str:
        if key[1] == TIME and not self._cannot_share:
            if not self._wants_duet and not self._obstacle_to_duets(key[0]):
                return "--method duet is quieter, and should settle it"
            if comparison.in_duets or self._obstacle_to_duets(key[0]):
                return "More --budget would settle it, or --metric instructions, which has no noise"
        return "Only more pairs can settle it: give it more --budget"

    def _verdict_without_values(self, series: str) -> Verdict:
        found = self._named(series, self._metric, asked=True)
        is_known = any(name == series for name, _ in self.head.readings)
        if not (is_known or series in self.head.errors or series in self.head.skipped):
            return found.concluded("missing")
        for one in reversed(self.arms):
            if series in one.errors:
                return found.concluded("failed", f"on {one.side}: {one.errors[series]}")
        if series in self.head.skipped:
            return found.concluded(
                "inconclusive", f"skipped on {self.head.side}: {self.head.skipped[series]}", skipped=True
            )
        reading = self.head.readings.get((series, self._metric))
        return found.concluded("new", head=reading and reading.value)
