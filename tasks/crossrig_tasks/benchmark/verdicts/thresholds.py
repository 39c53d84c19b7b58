"""Which threshold a series has. One that is the threshold of nothing is an error."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from crossrig.api import Origin, Workspace, read_sections, suggest
from crossrig_tasks.benchmark.measure.measurement import USES, measurement_of
from crossrig_tasks.benchmark.results.series import Metric
from crossrig_tasks.benchmark.verdicts.paired_statistics import Rule, judge
from crossrig_tasks.benchmark.verdicts.records import Subject, Verdict
from crossrig_tasks.benchmark.verdicts.threshold_settings import Limit, Threshold, parse_limit

_OF_TIME, _EXACT = Limit(0.05, relative=True), Limit(0, relative=True)


class Thresholds:
    def __init__(self, workspace: Workspace | None, instead: Limit | None = None) -> None:
        """`instead` replaces every threshold of time."""
        self._workspace = workspace
        self._instead = instead
        self._rules: Sequence[Threshold] = ()
        if workspace:
            self._rules = read_sections(workspace.root, workspace.plugins)["thresholds"]

    def limit(self, subject: Subject, metric: Metric = "time") -> Limit:
        if metric == "time" and self._instead:
            return self._instead
        if rule := self._first(subject, metric):
            return parse_limit(rule.limit, metric)
        return _OF_TIME if metric == "time" else _EXACT

    def rule(self, series: Verdict) -> Rule:
        limit = self.limit(series.subject)
        return lambda found, base: judge(found, limit.share_of(base))

    def check(self, measured: Iterable[Subject] = (), untimed: Iterable[Subject] = ()) -> None:
        """Against all that the workspace could measure, and the series that are at hand."""
        if not (self._workspace and self._rules):
            return
        at_hand = set(measured)
        subjects = {*at_hand, *untimed, *self._planned}
        # A task's series are known only once it has run.
        unopened = subjects - {Subject(name, one.device) for one in at_hand for name in _stems(one.name)}
        for at, rule in enumerate(self._rules):
            matched = [one for one in subjects if _matches(rule, one)]
            if any(self._first(one, rule.metric) is rule for one in matched) or any(
                _matches(rule, one, stem) for stem in _stems(rule.benchmarks)[1:] for one in unopened
            ):
                continue
            if matched:
                problem = "never applies, since the first that matches counts. Move it up."
            elif any(fnmatchcase(one.name, rule.benchmarks) for one in subjects) and rule.devices != "*":
                devices = {one.device for one in subjects if one.device}
                problem = f'matches no benchmark on "{rule.devices}".{suggest(rule.devices, devices)}'
            else:
                names = {one.name for one in subjects if bool(one.device) == (rule.metric == "time")}
                problem = f"matches no {'benchmark' if rule.metric == 'time' else 'module'}."
                problem += suggest(rule.benchmarks, names)
            message = f'the threshold for "{rule.benchmarks}" {problem}'
            raise Origin().at("thresholds", at).error(self._workspace.root, message)

    @cached_property
    def _planned(self) -> set[Subject]:
        found = set()
        for task in self._workspace.plan.tasks.values() if self._workspace else ():
            if task.uses == USES:
                measurement = measurement_of(task)
                device = (task.device and task.device.name) or "local"
                found.add(Subject(measurement.name, device if measurement.runs else None))
        return found

    def _first(self, subject: Subject, metric: Metric) -> Threshold | None:
        return next((rule for rule in self._rules if rule.metric == metric and _matches(rule, subject)), None)


def _stems(name: str) -> list[str]:
    """The name, and then what comes before each of its slashes."""
    return [name, *(name[:at] for at, letter in enumerate(name) if letter == "/")]


def _matches(rule: Threshold, subject: Subject, pattern: str = "") -> bool:
    if (rule.metric == "time") != bool(subject.device) or not fnmatchcase(subject.device or "", rule.devices):
        return False
    return any(fnmatchcase(stem, pattern or rule.benchmarks) for stem in _stems(subject.name))
