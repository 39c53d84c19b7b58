"""The benchmarks that fail now, with the commit since which they have."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import msgspec

from crossrig_tasks.benchmark.history.timeline import Timeline
from crossrig_tasks.benchmark.results.series import covers


class Failure(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    id: str
    device: str
    commits: Sequence[str]
    """Those since it last ran, up to the first at which it failed."""
    has_run: bool
    """Whether it ever has."""
    reason: str | None


def failed_places(timeline: Timeline) -> dict[tuple[str, str], dict[str, set[int]]]:
    """By label and device, and then by id. A failure does not count if the same commit has a result too."""
    own: dict[tuple[str, str | None], list[tuple[str, set[int]]]] = {}
    failing = {name for name, task in timeline.tasks.items() if task.failures}
    for (identity, *_), series in timeline.series.items():
        if (name := (series.latest.entry.label or identity, series.latest.device)) in failing:
            own.setdefault(name, []).append((identity, set(series.at.tolist())))
    return {
        name: {
            failed: {timeline.places[commit] for commit in commits}.difference(
                *(places for identity, places in own.get(name, ()) if covers(failed, identity))
            )
            for failed, commits in timeline.tasks[name].failures.items()
        }
        for name in failing
    }


def current_failures(
    timeline: Timeline, failed: dict[tuple[str, str], dict[str, set[int]]], suspects: Callable[[int, int], list[str]]
) -> Iterator[Failure]:
    for name, by_id in sorted(failed.items()):
        task = timeline.tasks[name]
        tried = sorted((timeline.places[commit] for commit in task.tried), reverse=True)
        for identity, places in by_id.items():
            if (since := list(itertools.takewhile(places.__contains__, tried))) and not timeline.has_stopped(
                tried, name[1]
            ):
                entry, earlier = task.failures[identity][timeline.commits[since[0]].id], tried[len(since) :]
                commits = suspects(earlier[0], since[-1]) if earlier else [timeline.commits[since[-1]].id]
                yield Failure(
                    name=entry.name,
                    id=identity,
                    device=name[1],
                    commits=commits,
                    has_run=bool(earlier),
                    reason=entry.reason,
                )
