"""Which metrics are asked for, and which threshold a series has. One that is the threshold of nothing is an error."""

import copy
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from msgspec.structs import replace

from crossrig.api import Origin, UsageError, Workspace, read_sections, suggest
from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, USES, Measurement, measurement_of
from crossrig_tasks.benchmark.results.metrics import (
    ACCURACY,
    BUILD_TIME,
    BUILT_IN,
    FILE_BYTES,
    INSTRUCTIONS,
    OF_MODELS,
    OF_MODULES,
    PEAK_MEMORY,
    PERCENTILES,
    TIME,
    USUAL_THRESHOLD,
    as_asked_for,
)
from crossrig_tasks.benchmark.verdicts.paired_statistics import Rule, judge
from crossrig_tasks.benchmark.verdicts.records import Subject, Verdict
from crossrig_tasks.benchmark.verdicts.threshold_settings import Limit, Threshold, parse_limit

_SHARES = {INSTRUCTIONS: 0.001, **dict.fromkeys((*OF_MODULES, *ACCURACY), 0), "accuracy_difference": USUAL_THRESHOLD}
_REMEDIES = {
    INSTRUCTIONS: ' Results have it only with "record: [instructions]".',
    BUILD_TIME: ' Select a build. Results have it only for models, or with "record: [build_time]".',
    **dict.fromkeys(PERCENTILES, ' For a model, set "inferences" under "measuring": 20, 100 or 1000.'),
    FILE_BYTES: ' List the files under "sizes".',
}


class Thresholds:
    def __init__(self, workspace: Workspace | None, instead: str | None = None, metrics: Sequence[str] = ()) -> None:
        """`metrics` are those of `--metric`. `instead` replaces every threshold of those, or else of time."""
        self.metrics = tuple(dict.fromkeys(metrics))
        self._workspace = workspace
        self._instead = {metric: _parse_option(instead, metric) for metric in metrics or [TIME] if instead}
        self._rules: Sequence[Threshold] = ()
        if workspace:
            self._rules = read_sections(workspace.root, workspace.plugins)["thresholds"]

    def only(self, metric: str) -> "Thresholds":
        narrowed = copy.copy(self)
        narrowed.metrics = (metric,)
        return narrowed

    def limit(self, series: Verdict) -> Limit:
        if rule := self._first(series.subject, series.metric):
            usual = parse_limit(rule.limit, series.metric)
        else:
            usual = Limit(_SHARES.get(series.metric, USUAL_THRESHOLD), relative=True)
        return self._instead.get(series.metric, usual)._replace(least=series.resolution)

    def rule(self, series: Verdict) -> Rule:
        limit = self.limit(series)
        return lambda found, base: judge(found, limit.share_of(base))

    def asks_for(self, subject: Subject, metric: str) -> bool:
        if self.metrics:
            return as_asked_for(metric) in self.metrics
        return metric == TIME or metric in ACCURACY or bool(self._first(subject, as_asked_for(metric)))

    def describe(self, series: Verdict, base: Reading | None, head: Reading) -> Verdict:
        """With its metric's unit and direction. Raises UsageError if the sides disagree on them."""
        if base and (base.unit, base.better) != (head.unit, head.better):
            ours, theirs = (f'in "{side.unit}", where {side.better} is better' for side in (base, head))
            raise UsageError(f"{series.name} cannot be compared. The base reports it {ours}, and the head {theirs}.")
        rule = self._first(series.subject, series.metric)
        resolution = min(head.resolution, (base or head).resolution)
        return replace(series, unit=head.unit, better=(rule and rule.better) or head.better, resolution=resolution)

    def require_metrics(self, found: Collection[str]) -> None:
        """`found` are those that the benchmarks have. A gate on one that none has would always pass."""
        for metric in (metric for metric in self.metrics if metric not in map(as_asked_for, found)):
            remedy = _REMEDIES.get(metric) or suggest(metric, {*found, *BUILT_IN} - {metric})
            raise UsageError(f'No benchmark here has the metric "{metric}".{remedy}')

    def check(self, measured: Iterable[tuple[Subject, str]] = (), untimed: Iterable[Subject] = ()) -> None:
        """Against all that the workspace could measure, and the series that are at hand, each with its metric."""
        if not (self._workspace and self._rules):
            return
        at_hand, untimed = {(subject, as_asked_for(metric)) for subject, metric in measured}, set(untimed)
        for at, rule in enumerate(self._rules):
            own = {subject for subject, metric in at_hand if metric == rule.metric}
            subjects = own | {subject for subject, measurement in self._planned if _may_have(measurement, rule.metric)}
            subjects |= {subject for subject in untimed if subject.device and rule.metric == TIME}
            if rule.metric not in BUILT_IN and (not self.metrics or rule.metric in self.metrics):
                subjects -= _tasks_of(subject for subject, _ in at_hand) - own
            if problem := self._problem_with(rule, subjects, subjects - _tasks_of(own)):
                message = f'the threshold for "{rule.benchmarks}" {problem}'
                raise Origin().at("thresholds", at).error(self._workspace.root, message)

    def _problem_with(self, rule: Threshold, subjects: set[Subject], not_run: set[Subject]) -> str | None:
        """A task's series are known only once it has run."""
        matched = [one for one in subjects if _matches(rule, one)]
        if any(self._first(one, rule.metric) is rule for one in matched) or any(
            _matches(rule, one, stem) for stem in _stems(rule.benchmarks)[1:] for one in not_run
        ):
            return None
        if matched:
            return "never applies, since the first that matches counts. Move it up."
        if any(fnmatchcase(one.name, rule.benchmarks) for one in subjects) and rule.devices != "*":
            devices = {one.device for one in subjects if one.device}
            return f'matches no benchmark on "{rule.devices}".{suggest(rule.devices, devices)}'
        if rule.metric not in BUILT_IN:
            return f'matches no benchmark that reports "{rule.metric}".{suggest(rule.metric, BUILT_IN)}'
        noun = "module" if rule.metric in OF_MODULES else "benchmark"
        return f"matches no {noun}.{suggest(rule.benchmarks, {one.name for one in subjects})}"

    @cached_property
    def _planned(self) -> list[tuple[Subject, Measurement]]:
        found = []
        for task in self._workspace.plan.tasks.values() if self._workspace else ():
            if task.uses == USES or task.kind == "build":
                measurement = measurement_of(task)
                device = (task.device and task.device.name) or "local"
                is_module = task.uses == USES and not measurement.runs
                found.append((Subject(measurement.name, None if is_module else device), measurement))
        return found

    def _first(self, subject: Subject, metric: str) -> Threshold | None:
        return next((rule for rule in self._rules if rule.metric == metric and _matches(rule, subject)), None)


def _parse_option(text: str, metric: str) -> Limit:
    try:
        return parse_limit(text, metric)
    except ValueError as expected:
        raise UsageError(f'--threshold for {metric} must be {expected}, but is "{text}".') from None


def _may_have(measurement: Measurement, metric: str) -> bool:
    if metric in OF_MODULES:
        return bool(measurement.module or (measurement.sizes and metric == FILE_BYTES))
    if metric in (TIME, INSTRUCTIONS, PEAK_MEMORY):
        return bool(measurement.runs)
    if measurement.model and metric != BUILD_TIME:
        return metric in OF_MODELS
    reports = measurement.runs and measurement.format not in ("time", NO_FORMAT)
    return metric == BUILD_TIME or bool(reports)


def _tasks_of(series: Iterable[Subject]) -> set[Subject]:
    """With more besides, since a series' own name may hold slashes."""
    return {Subject(name, one.device) for one in series for name in _stems(one.name)}


def _stems(name: str) -> list[str]:
    """The name, and then what comes before each of its slashes."""
    return [name, *(name[:at] for at, letter in enumerate(name) if letter == "/")]


def _matches(rule: Threshold, subject: Subject, pattern: str = "") -> bool:
    if not fnmatchcase(subject.device or "", rule.devices):
        return False
    return any(fnmatchcase(stem, pattern or rule.benchmarks) for stem in _stems(subject.name))
