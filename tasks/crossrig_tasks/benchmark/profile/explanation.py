"""From both sides' profiles to the causes of a change, and the words for what has none."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from crossrig_tasks.benchmark.profile.differences import Change, differences
from crossrig_tasks.benchmark.profile.matching import Matching, mean_shares
from crossrig_tasks.benchmark.profile.recording import Profile, Stack, totals
from crossrig_tasks.benchmark.profile.waiting import Wait
from crossrig_tasks.benchmark.results.metrics import BYTES
from crossrig_tasks.benchmark.verdicts.records import Cause, Cost
from crossrig_tasks.program_api.profiles import Frame

HAS_SETUP = "The profile also covers the framework's set-up, and any other series that ran, so these figures are rough"
_EVEN = "The change is spread evenly: no share of the cost has moved. Look at flags, and at the amount of work"
_HEAVIEST = 8
_MOST_UNEXPLAINED = 0.2
Costs = Mapping[Stack, float]


class ProfiledSide(NamedTuple):
    profiler: str
    profiles: Sequence[Profile]


class Findings(NamedTuple):
    causes: list[Cause]
    notes: list[str]
    costs: tuple[Costs, Costs]
    """Each side's, for an iteration."""
    causing: Collection[Frame] = ()
    """The frames behind the causes."""
    sections: Sequence[Cause] = ()
    heaviest: tuple[Sequence[Cost], Sequence[Cost]] | None = None
    is_complete: bool = True
    """Whether they account for the change, so that more runs would add little."""


def explain(base: ProfiledSide, head: ProfiledSide, change: Change, unit: str, waited: Sequence[Wait] = ()) -> Findings:
    working = _without(waited, change)
    before = _costs(base.profiles, working.base) | {(wait.frame,): wait.base for wait in waited}
    after = _costs(head.profiles, working.head) | {(wait.frame,): wait.head for wait in waited}
    if unlike := _unlike(base, head):
        costliest = heaviest(before)[:_HEAVIEST], heaviest(after)[:_HEAVIEST]
        return Findings([], [f"{unlike}, so each side's heaviest parts are shown"], (before, after), heaviest=costliest)
    matching, profiles = Matching(base.profiles, head.profiles), [*base.profiles, *head.profiles]
    has_setup = any(one.has_setup for one in profiles)
    found = differences(
        [matching.own_shares(one.shares) for one in base.profiles],
        [matching.own_shares(one.shares) for one in head.profiles],
        working,
        is_whole=all(one.is_whole for one in profiles) and not waited,
        has_setup=has_setup,
        may_be_even=change.is_real and not waited and unit != BYTES,
    )
    causes = [change.cause(matching.describe(one.key), one.base, one.head) for one in found.real]
    if waited:
        causes = sorted([*causes, *(wait.cause(change) for wait in waited)], key=lambda one: -(one.share or 0))
    keys = {one.key for one in found.real} | {matching.key(wait.frame) for wait in waited}
    causing = {stack[-1] for stack in (*before, *after) if matching.key(stack[-1]) in keys}
    explained = sum(one.share or 0 for one in causes)
    is_complete = found.is_even or abs(explained - 1) < _MOST_UNEXPLAINED
    notes = [HAS_SETUP] if has_setup else []
    if not causes:
        nothing = (
            "The profiles do not differ" if profiles[0].exact else "No difference stands out from the profiles' noise"
        )
        notes.insert(0, _EVEN if found.is_even else nothing)
    elif change.is_real and explained < 1 - _MOST_UNEXPLAINED:
        notes.insert(
            0, f"This accounts for {explained:.0%} of the change. The rest is spread thinly, or lost in the noise"
        )
    sections = _sections(before, after, change) if unit == BYTES else ()
    return Findings(causes, notes, (before, after), causing, sections, is_complete=is_complete)


def counted_change(base: ProfiledSide, head: ProfiledSide, is_real: bool) -> Change:
    """For counts and sizes, which the profiled runs give as well as any."""
    before, after = (fmean(one.value or 0 for one in side.profiles) for side in (base, head))
    resolution = max(one.resolution for one in (*base.profiles, *head.profiles))
    return Change(before, after, None, resolution, is_real and abs(after - before) > resolution)


def heaviest(costs: Costs) -> list[Cost]:
    """Each function's or operation's own cost, the largest first."""
    matching, total = Matching([Profile(costs, None)]), sum(costs.values())
    described = ((matching.describe(key), cost) for key, cost in matching.own_shares(costs).items())
    found = [Cost(frame.name, frame.file, frame.detail, cost, cost / total) for frame, cost in described]
    return sorted(found, key=lambda one: -one.cost)


def _unlike(base: ProfiledSide, head: ProfiledSide) -> str | None:
    if base.profiler != head.profiler:
        return f"{base.profiler} and {head.profiler} divide the work differently"
    if len({any(one.has_setup for one in side.profiles) for side in (base, head)}) > 1:
        return "Only one side's profile covers the framework's set-up or other series"
    return None


def _without(waited: Sequence[Wait], change: Change) -> Change:
    kept = 1 - sum(wait.head for wait in waited) / (change.head or 1)
    return change._replace(
        base=change.base - sum(wait.base for wait in waited),
        head=change.head * kept,
        interval=change.interval and (change.interval[0] * kept, change.interval[1] * kept),
    )


def _costs(profiles: Sequence[Profile], value: float) -> dict[Stack, float]:
    return {stack: share * value for stack, share in mean_shares(profiles).items()}


def _sections(before: Costs, after: Costs, change: Change) -> list[Cause]:
    """A symbol's stack is a file, a section and itself."""
    if not any(len(stack) == 3 for stack in (*before, *after)):
        return []
    base, head = (totals((stack[:2][-1].name, size) for stack, size in costs.items()) for costs in (before, after))
    found = (change.cause(Frame(name), base.get(name, 0), head.get(name, 0)) for name in base | head)
    return sorted((one for one in found if one.base != one.head), key=lambda one: -abs(one.head - one.base))
