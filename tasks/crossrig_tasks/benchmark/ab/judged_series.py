"""Which metrics of which series of two arms are judged, and the verdicts that need no comparison."""

from collections.abc import Iterator

from msgspec.structs import replace

from crossrig.api import Status, Task
from crossrig_tasks.benchmark.ab.arms import Arm, Key
from crossrig_tasks.benchmark.ab.sides import id_of
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.benchmark.results.metrics import OF_MODULES, PEAK_MEMORY, TIME
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds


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


class JudgedSeries:
    def __init__(self, base: Arm | None, head: Arm, thresholds: Thresholds, metric: str) -> None:
        """`metric` is that of a verdict on what has given no values."""
        self._base, self._head = base, head
        self._arms = [one for one in (base, head) if one]
        self._thresholds = thresholds
        self._metric = metric
        step = head.steps[-1]
        self._task = replace(
            blank_verdict(head.task),
            environment=step.environment.description if step.environment else None,
            emulated=any(one.emulated for one in (step.device, step.environment) if one),
        )

    @property
    def shared(self) -> list[Key]:
        """Those that both sides have measured, without an error."""
        both = (key for key in self._of(self._head) if self._base and key in self._base.readings)
        return [key for key in both if not any(key[0] in one.errors for one in self._arms)]

    def blank(self, key: Key) -> Verdict:
        found = self._named(*key, asked=self.is_asked_for(key))
        base, head = (arm.readings.get(key) if arm else None for arm in (self._base, self._head))
        return self._thresholds.describe(found, base, either) if (either := head or base) else found

    def is_asked_for(self, key: Key) -> bool:
        if key[1] in OF_MODULES and not (key[0] or self._thresholds.metrics):
            return False  # A module's thresholds were written for `compare`.
        return self._thresholds.asks_for(self._named(key[0], TIME).subject, key[1])

    def verdict_on_all(self) -> Verdict | None:
        """If a side has failed or was skipped, or was never run."""
        whole = self._named("", self._metric)
        if stopped := [one for one in self._arms if one.failure]:
            failed = [one for one in stopped if one.problem and one.problem.status != Status.SKIPPED]
            reason = (failed or stopped)[-1].failure
            return whole.concluded("failed" if failed else "inconclusive", reason, skipped=not failed)
        return None if all(one.has_run for one in self._arms) else whole.concluded("inconclusive", "it was not reached")

    def verdicts_on_unshared(self) -> Iterator[Verdict]:
        without_values = dict.fromkeys(name for one in self._arms for name in (*one.errors, *one.skipped))
        for arm, other in ((self._base, self._head), (self._head, self._base)):
            for key in self._of(arm) if arm else ():
                if arm and key[0] not in without_values and not (other and key in other.readings):
                    value, blank = arm.readings[key].value, self.blank(key)
                    yield (
                        blank.concluded("new", head=value)
                        if arm is self._head
                        else blank.concluded("missing", base=value)
                    )
        yield from map(self._verdict_without_values, without_values)

    def _named(self, series: str, metric: str, *, asked: bool = True) -> Verdict:
        name, identity = ("/".join(filter(None, [stem, series])) for stem in (self._task.name, self._task.id))
        return replace(self._task, name=name, id=identity).of_metric(metric, asked=asked)

    def _of(self, arm: Arm) -> Iterator[Key]:
        """A series that has no time is shown by its other metrics."""
        for key in arm.readings:
            is_shown = not self._thresholds.metrics and (key[0], TIME) not in arm.readings and key[1] != PEAK_MEMORY
            if is_shown or self.is_asked_for(key):
                yield key

    def _verdict_without_values(self, series: str) -> Verdict:
        found, head = self._named(series, self._metric), self._head
        if not (series in head.errors or series in head.skipped or any(name == series for name, _ in head.readings)):
            return found.concluded("missing")
        for one in reversed(self._arms):
            if series in one.errors:
                return found.concluded("failed", f"on {one.side}: {one.errors[series]}")
        if series in head.skipped:
            return found.concluded("inconclusive", f"skipped on {head.side}: {head.skipped[series]}", skipped=True)
        reading = head.readings.get((series, self._metric))
        return found.concluded("new", head=reading and reading.value)
