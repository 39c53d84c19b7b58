"""Which cost of one side stands against which of the other."""

from collections.abc import Iterable, Mapping, Sequence

from crossrig_tasks.benchmark.profile.recording import Profile, Stack, totals
from crossrig_tasks.program_api.profiles import Frame

Key = tuple[str, str]
"""A name and a scope, or an operation."""
_MOST_NAMED = 3


def mean_shares(profiles: Sequence[Profile]) -> dict[Stack, float]:
    """A function whose callers one run has not seen is given those that it most often has in the others."""
    shares = totals((stack, share / len(profiles)) for one in profiles for stack, share in one.shares.items())
    usual = {stack[-1:]: stack for stack in sorted(shares, key=shares.__getitem__) if len(stack) > 1}
    return totals((usual.get(stack, stack), share) for stack, share in shares.items())


class Matching:
    """A function is matched by its name. A model's parts are matched by the operations that they compute."""

    def __init__(self, base: Sequence[Profile], head: Sequence[Profile] = ()) -> None:
        leaves = [_leaves(mean_shares(side)) for side in (base, head)]
        self._fused_into = _fusions(*leaves) | _fusions(*reversed(leaves))
        self._members: dict[Key, tuple[list[Frame], list[Frame]]] = {}
        for side, frames in enumerate(leaves):
            for frame in frames:
                self._members.setdefault(self.key(frame), ([], []))[side].append(frame)

    def key(self, frame: Frame) -> Key:
        if frame.operation:
            return self._fused_into.get(frame.operation, frame.operation), ""
        return frame.name, frame.scope

    def own_shares(self, shares: Mapping[Stack, float]) -> dict[Key, float]:
        return totals((self.key(stack[-1]), share) for stack, share in shares.items())

    def describe(self, key: Key) -> Frame:
        """The costliest frame that it stands for, and for an operation, how the sides compute it."""
        base, head = self._members[key]
        costliest = (head or base)[0]
        if not costliest.operation:
            return costliest
        before, after = (list(dict.fromkeys(frame.name for frame in side)) for side in (base, head))
        detail = " and ".join(dict.fromkeys([key[0], *(frame.operation for frame in (*base, *head))]))
        if not (before and after) or set(before) == set(after):
            how = f"with {_listed((after or before)[1:])}" if (after or before)[1:] else ""
        elif len(after) > len(before):
            how = f"split from {_listed(before)} into {_listed(after)}"
        else:
            how = f"{'fused from' if len(after) < len(before) else 'was'} {_listed(before)}"
        return costliest._replace(detail="; ".join(filter(None, [detail, how])))


def _leaves(shares: Mapping[Stack, float]) -> list[Frame]:
    """The costliest first."""
    own = totals((stack[-1], share) for stack, share in shares.items())
    return sorted(own, key=own.__getitem__, reverse=True)


def _fusions(apart: Iterable[Frame], together: Sequence[Frame]) -> dict[str, str]:
    """For each operation that one side computes alone and the other as part of another, that other."""
    own = {frame.operation for frame in together}
    holders = {operation: frame.operation for frame in reversed(together) for operation in frame.fused}
    only_fused = holders.keys() - own
    return {one.operation: holders[one.operation] for one in apart if one.operation in only_fused}


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
