"""From both sides' profiles to the causes of a change, and the words for what has none."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from crossrig_tasks.benchmark.profile.differences import Change, differences
from crossrig_tasks.benchmark.profile.matching import Matching, mean_shares
from crossrig_tasks.benchmark.profile.recording import Profile, Stack, totals
from crossrig_tasks.benchmark.profile.waiting import waits
from crossrig_tasks.benchmark.results.metrics import BYTES
from crossrig_tasks.benchmark.verdicts.records import Cause, Cost
from crossrig_tasks.program_api.measuring.usage import Usage
from crossrig_tasks.program_api.profiles import Frame

HAS_SETUP = "The profile also covers the framework's set-up, and any other series that ran, so these figures are rough"
_WHY_NONE = {
    "even": "The change is spread evenly: no share of the cost has moved. Look at flags, and at the amount of work",
    "noise": "No difference stands out from the profiles' noise",
}
_HEAVIEST = 8
_MOST_UNEXPLAINED = 0.2


class ProfiledSide(NamedTuple):
    profiler: str
    profiles: Sequence[Profile]
    usages: Sequence[Usage] = ()
    """Of runs with no profiler, where waiting might matter."""


class Findings(NamedTuple):
    causes: list[Cause]
    notes: list[str]
    costs: tuple[Mapping[Stack, float], Mapping[Stack, float]]
    """Each side's, for an iteration."""
    causing: Collection[Frame] = ()
    """The frames behind the causes."""
    sections: Sequence[Cause] = ()
    heaviest: tuple[Sequence[Cost], Sequence[Cost]] | None = None
    is_complete: bool = True
    """Whether they account for the change, so that more runs would add little."""


def explain(base: ProfiledSide, head: ProfiledSide, change: Change, unit: str) -> Findings:
    waited = list(waits(base.usages, head.usages, change)) if base.usages and head.usages else []
    kept = 1 - sum(cost for _, _, cost in waited) / (change.head or 1)
    working = change._replace(
        base=change.base - sum(cost for _, cost, _ in waited),
        head=change.head * kept,
        interval=change.interval and (change.interval[0] * kept, change.interval[1] * kept),
        is_real=change.is_real and not waited,
    )
    before = _costs(base.profiles, working.base) | {(frame,): cost for frame, cost, _ in waited}
    after = _costs(head.profiles, working.head) | {(frame,): cost for frame, _, cost in waited}
    if base.profiler != head.profiler:
        note = (
            f"{base.profiler} and {head.profiler} divide the work differently, so each side's heaviest parts are shown"
        )
        return Findings(
            [], [note], (before, after), heaviest=(heaviest(before)[:_HEAVIEST], heaviest(after)[:_HEAVIEST])
        )
    matching, profiles = Matching(base.profiles, head.profiles), [*base.profiles, *head.profiles]
    has_setup = any(one.has_setup for one in profiles)
    found = differences(
        [matching.own_shares(one.shares) for one in base.profiles],
        [matching.own_shares(one.shares) for one in head.profiles],
        working,
        is_whole=all(one.is_whole for one in profiles) and not waited,
        has_setup=has_setup,
    )
    real = [(matching.describe(one.key), one.base, one.head) for one in found.real]
    causes = [_cause(*one, change) for one in (*waited, *real)]
    if waited:
        causes.sort(key=lambda one: -(one.share or 0))
    keys = {one.key for one in found.real} | {matching.key(frame) for frame, _, _ in waited}
    causing = {stack[-1] for stack in (*before, *after) if matching.key(stack[-1]) in keys}
    notes = [_WHY_NONE[found.why_none or "noise"]] * (not causes) + [HAS_SETUP] * has_setup
    sections = _sections(before, after, change) if unit == BYTES else ()
    is_complete = found.why_none == "even" or abs(sum(one.share or 0 for one in causes) - 1) < _MOST_UNEXPLAINED
    return Findings(causes, notes, (before, after), causing, sections, is_complete=is_complete)


def counted_change(base: Sequence[Profile], head: Sequence[Profile], *, is_real: bool) -> Change:
    """For counts and sizes, which the profiled runs give as well as any."""
    values = (fmean(one.value or 0 for one in side) for side in (base, head))
    return Change(next(values), next(values), None, max(one.resolution for one in (*base, *head)), is_real)


def heaviest(costs: Mapping[Stack, float]) -> list[Cost]:
    """Each function's or operation's own cost, the largest first."""
    profiles = [Profile(costs, None)]
    matching, total = Matching(profiles), sum(costs.values())
    described = ((matching.describe(key), cost) for key, cost in matching.own_shares(costs).items())
    found = [Cost(frame.name, frame.file, frame.detail, cost, cost / total) for frame, cost in described]
    return sorted(found, key=lambda one: -one.cost)


def _costs(profiles: Sequence[Profile], value: float) -> dict[Stack, float]:
    return {stack: share * value for stack, share in mean_shares(profiles).items()}


def _cause(frame: Frame, base: float, head: float, change: Change) -> Cause:
    share = (head - base) / (change.head - change.base) if change.head != change.base else None
    return Cause(frame.name, round(base, 6), round(head, 6), share, frame.file, frame.detail)


def _sections(before: Mapping[Stack, float], after: Mapping[Stack, float], change: Change) -> list[Cause]:
    """A size's stack is a file, a section and a symbol."""
    base, head = (totals((stack[:2][-1].name, size) for stack, size in costs.items()) for costs in (before, after))
    found = (_cause(Frame(name), base.get(name, 0), head.get(name, 0), change) for name in base | head)
    return sorted((one for one in found if one.base != one.head), key=lambda one: -abs(one.head - one.base))
