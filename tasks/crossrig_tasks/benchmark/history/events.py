"""Events: the changes of all series, with what verdicts and acceptances say of them, joined by commit."""

import functools
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import msgspec

from crossrig.api import Commits
from crossrig_tasks.benchmark.history.annotations import Acceptance, Cause, PublishedVerdicts, SeriesVerdict
from crossrig_tasks.benchmark.history.changes import Change, SeriesChanges, mending
from crossrig_tasks.benchmark.history.timeline import Timeline
from crossrig_tasks.benchmark.results.metrics import INSTRUCTIONS, TIME, USUAL_THRESHOLD, as_asked_for
from crossrig_tasks.benchmark.results.series import DataPoint, SeriesKey

Status = Literal["confirmed", "suspected", "accepted", "mended", "cleared", "external"]
"""The most pressing comes first. The last is for a change that came with another machine or environment."""
_STATUSES: tuple[Status, ...] = get_args(Status)
Direction = Literal["regressed", "improved"]
_DECIDED = ("unchanged", "regressed", "improved")


class SeriesChange(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    id: str
    metric: str
    device: str | None
    unit: str
    base: float
    head: float
    change: float | None
    direction: Direction
    status: Status
    commits: Sequence[str]
    evidence: str = "history"
    """`history`, `exact`, or the command whose verdict was published."""
    measured: float | None = None
    """The change that this verdict found."""
    gradual: bool = False
    reason: str | None = None
    """Why it was accepted, or what changed beside the code."""
    mended_by: Sequence[str] = ()
    causes: Sequence[Cause] = ()
    notes: Sequence[str] = ()
    """On those causes."""
    command: str | None = None


class Event(msgspec.Struct, frozen=True, kw_only=True):
    """Its status, change and direction are those of its first change, which is the most pressing."""

    commits: Sequence[str]
    series: Sequence[str]
    change: float | None
    status: Status
    direction: Direction
    changes: Sequence[SeriesChange]

    @property
    def is_open(self) -> bool:
        return self.direction == "regressed" and self.status in ("confirmed", "suspected")


class Judged(NamedTuple):
    key: SeriesKey
    found: Change
    told: SeriesChange
    is_a_fix: bool = False
    """It only undid a regression."""


def series_name(point: DataPoint) -> str:
    return point.entry.name if point.metric == TIME else f"{point.entry.name} [{point.metric}]"


class Attribution:
    def __init__(
        self,
        timeline: Timeline,
        git: Commits,
        verdicts: Iterable[PublishedVerdicts],
        accepted: Iterable[Acceptance],
        options: Sequence[str],
    ) -> None:
        """`options` are those that a command needs to find the history."""
        self._timeline, self._git, self._options = timeline, git, options
        self._accepted = sorted(accepted, key=lambda one: one.date, reverse=True)
        self._verdicts: dict[tuple[str, str], list[tuple[PublishedVerdicts, SeriesVerdict]]] = {}
        for published in sorted(verdicts, key=lambda one: one.date):
            for one in published.benchmarks:
                self._verdicts.setdefault((one.id, one.metric), []).append((published, one))
        self.suspects = functools.cache(self._suspects)

    def judge(self, key: SeriesKey, found: SeriesChanges) -> list[Judged]:
        told = [self._told(key, change, is_exact=found.is_exact) for change in found.changes]
        told = [self._with_verdicts(key, one, told) for one in told]
        by_code = [at for at, one in enumerate(told) if one.status in ("confirmed", "suspected")]
        mended, spent = mending([found.changes[at] for at in by_code], self._last_seen(key) if by_code else {})
        for place, at in enumerate(by_code):
            one = told[at]
            if place in mended:
                told[at] = msgspec.structs.replace(one, status="mended", mended_by=told[by_code[mended[place]]].commits)
            elif one.direction == "regressed" and (acceptance := self._acceptance(key, one.commits)):
                told[at] = msgspec.structs.replace(one, status="accepted", reason=acceptance.reason)
        fixes = {by_code[place] for place in spent}
        return [
            Judged(key, change, self._with_command(key, change, one), at in fixes)
            for at, (change, one) in enumerate(zip(found.changes, told, strict=True))
        ]

    def _last_seen(self, key: SeriesKey) -> dict[int, int]:
        series = self._timeline.series[key]
        return dict(zip(series.machines.tolist(), series.at.tolist(), strict=True))

    def _suspects(self, after: int, last: int) -> list[str]:
        """The oldest first. Git also knows those that were not measured."""
        measured = [commit.id for commit in self._timeline.commits[after : last + 1]]
        return self._git.first_parents(measured[-1], after=measured[0])[::-1] or measured[1:]

    def _told(self, key: SeriesKey, change: Change, *, is_exact: bool) -> SeriesChange:
        point = self._timeline.series[key].latest
        settings = [self._timeline.settings[at] for at in change.setting or ()]
        return SeriesChange(
            name=series_name(point),
            id=key[0],
            metric=key[1],
            device=point.device,
            unit=point.reading.unit,
            base=change.base,
            head=change.head,
            change=change.share,
            direction="regressed" if change.worsening > 0 else "improved",
            status="external" if settings else "confirmed" if change.is_certain else "suspected",
            commits=self.suspects(change.gaps[0][0], change.gaps[-1][1]),
            evidence="exact" if is_exact else "history",
            gradual=change.is_gradual,
            reason=f"from {settings[0]} to {settings[1]}" if settings else None,
        )

    def _with_verdicts(self, key: SeriesKey, change: SeriesChange, changes: Sequence[SeriesChange]) -> SeriesChange:
        """A verdict on commits that hold another change of the series too says nothing of this one alone."""
        metric, suspects, told = as_asked_for(key[1]), change.commits, change
        for published, verdict in self._verdicts.get((key[0].removesuffix(f"+{metric}"), metric), ()):
            shared = [commit for commit in suspects if commit in published.commits]
            if not shared or (key[2] and verdict.device not in (None, key[2].removeprefix("emulator-"))):
                continue
            if any(not {*other.commits}.isdisjoint(published.commits) for other in changes if other is not change):
                continue
            low, high = verdict.interval or (verdict.change or 0,) * 2
            if verdict.verdict == told.direction:
                narrowest = [commit for commit in told.commits if commit in shared] or shared
                found: dict[str, object] = {"commits": narrowest, "reason": None, "measured": verdict.change}
                if verdict.causes:
                    found |= {"causes": verdict.causes, "notes": verdict.profile.notes if verdict.profile else ()}
                told = msgspec.structs.replace(told, status="confirmed", evidence=published.tool, **found)
            elif verdict.verdict in _DECIDED and shared == suspects and not low <= (told.change or 0) <= high:
                told = msgspec.structs.replace(told, status="cleared", evidence=published.tool)
        return told

    def _acceptance(self, key: SeriesKey, commits: Sequence[str]) -> Acceptance | None:
        own = (one for one in self._accepted if key in one.series)
        return next((one for one in own if not {*one.commits}.isdisjoint(commits)), None)

    def _with_command(self, key: SeriesKey, change: Change, told: SeriesChange) -> SeriesChange:
        point = self._timeline.series[key].latest
        is_unsettled = told.status == "suspected" or (told.status == "confirmed" and len(told.commits) > 1)
        if not (is_unsettled and point.entry.label and point.device):
            return told
        good, bad = (self._timeline.commits[at].id[:12] for at in (change.gaps[0][0], change.gaps[-1][1]))
        label, name = point.entry.label, point.entry.name
        if point.metric == INSTRUCTIONS:  # Its label is that of the task that counts.
            label = re.sub(rf"[+,]{INSTRUCTIONS}(?=@|$)", "", label)
        words = ["crossrig", "bisect", "--good", good, "--bad", bad, label]
        words += [] if label.endswith(name) else [f"--series={name}"]
        words += [] if point.metric == TIME else [f"--metric={as_asked_for(point.metric)}"]
        # The usual threshold would call a small change none.
        if told.change and abs(told.change) < 2 * USUAL_THRESHOLD:
            words.append(f"--threshold={abs(told.change) * 50:.2g}%")
        return msgspec.structs.replace(told, command=shlex.join([*words, "--publish", *self._options]))


def events_of(judged: Iterable[Judged]) -> list[Event]:
    """The newest first. A change joins an event only if it may lie between the very same two results.

    So a series that is measured less often keeps its own range, which may hold another culprit.
    """
    groups: list[list[Judged]] = []
    joined: dict[object, list[list[Judged]]] = {}
    for one in sorted((one for one in judged if not one.is_a_fix), key=lambda one: len(one.told.commits)):
        apart = one.told.status if one.told.status in ("cleared", "external") else ""
        gaps = () if one.found.is_gradual else (one.found.likeliest, *one.found.gaps)
        # Machines that take turns each see a series' change, between other results.
        keys = [(apart, key) for key in ((one.key, one.found.is_gradual), tuple(one.told.commits), *gaps)]
        near = (group for key in keys for group in joined.get(key, ()))
        group = next((other for other in near if _may_be_one(other, one)), [])
        for key in keys[:1] if group else keys[:3]:
            joined.setdefault(key, []).append(group)
        groups += [] if group else [group]
        group.append(one)
    return [_event(group) for group in sorted(groups, key=lambda group: group[0].found.likeliest[::-1], reverse=True)]


def _may_be_one(group: Sequence[Judged], change: Judged) -> bool:
    is_seen = any(one.key == change.key and one.found.machine == change.found.machine for one in group)
    return not (is_seen or {*group[0].told.commits}.isdisjoint(change.told.commits))


def _event(group: Sequence[Judged]) -> Event:
    def rank(one: Judged) -> tuple[object, ...]:
        told = one.told
        return told.direction != "regressed", _STATUSES.index(told.status), -abs(one.found.worsening), told.name

    changes = list(_once_for_each_series(sorted(group, key=rank)))
    commits = group[0].told.commits
    for one in group:
        commits = [commit for commit in commits if commit in one.told.commits] or commits
    first, names = changes[0], list(dict.fromkeys(one.name for one in changes))
    return Event(
        commits=commits,
        series=names,
        change=first.change,
        status=first.status,
        direction=first.direction,
        changes=changes,
    )


def _once_for_each_series(group: Iterable[Judged]) -> Iterator[SeriesChange]:
    """Several machines may have seen it."""
    seen = set()
    for one in group:
        if one.key not in seen:
            seen.add(one.key)
            yield one.told
