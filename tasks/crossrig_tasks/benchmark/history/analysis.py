"""All that a history says: its series, events and failures, and what is amiss with the history itself."""

import functools
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from crossrig.api import Commits, format_count
from crossrig_tasks.benchmark.history.annotations import Acceptance, PublishedVerdicts
from crossrig_tasks.benchmark.history.changes import changes_of
from crossrig_tasks.benchmark.history.events import Attribution, events_of
from crossrig_tasks.benchmark.history.failures import current_failures, failed_places
from crossrig_tasks.benchmark.history.store import HistoryStore
from crossrig_tasks.benchmark.history.timeline import Timeline, TimelineCommit
from crossrig_tasks.benchmark.results.series import SeriesKey, covers

_MOST_DAMAGED = 5
_LATE, _ENOUGH = 3, 8
"""In a device's usual runs, and in results."""


class Analysis:
    def __init__(
        self, store: HistoryStore | None, git: Commits, branch: str | None, options: Sequence[str] = ()
    ) -> None:
        """With a `branch`, only the commits that lead to it count. No `store` is an empty one.

        `options` go into the commands that it suggests.
        """
        self._git, self._damaged = git, list[str]()
        tip = git.require(branch, "--branch") if branch else git.find("HEAD")
        order, names = git.ancestry(tip)[::-1] if tip else [], store.names() if store else {}
        wanted = (name for commit in (order if branch else names) for name in names.get(commit, ()))
        self.timeline = timeline = Timeline(store.read_each(wanted, self._damaged.append) if store else (), order)
        verdicts = store.annotations(PublishedVerdicts, self._damaged.append) if store else ()
        accepted = store.annotations(Acceptance, self._damaged.append) if store else ()
        attribution = Attribution(timeline, git, verdicts, accepted, options)
        merged = {*order} - {*git.first_parents(tip)} if tip else set()
        aside = np.array([commit.id in merged for commit in timeline.commits], int)
        self.fits = {key: changes_of(series, aside) for key, series in timeline.series.items()}
        self.judged = {key: attribution.judge(key, found) for key, found in self.fits.items()}
        self._failed = failed_places(timeline)
        self.failures = list(current_failures(timeline, self._failed, attribution.suspects))
        self.removed = {
            key
            for key, one in timeline.series.items()
            if timeline.has_stopped([*one.at[-10:], *self.failed_at(key)], one.latest.results.device)
        }
        self.events = events_of(one for key, own in self.judged.items() if key not in self.removed for one in own)
        self.notes = self._notes(names.keys(), order, branch)

    def failed_at(self, key: SeriesKey) -> list[int]:
        point = self.timeline.series[key].latest
        by_id = self._failed.get((point.entry.label or key[0], point.device or ""), {})
        return sorted({at for failed, places in by_id.items() if covers(failed, key[0]) for at in places})

    @functools.cached_property
    def commits(self) -> dict[str, TimelineCommit]:
        """Those that have results, and the suspects that have none."""
        known = {commit.id: commit for commit in self.timeline.commits}
        lists = [one.told.commits for own in self.judged.values() for one in own]
        lists += [one.commits for one in self.failures]
        others = {commit for suspects in lists for commit in suspects} - known.keys()
        found = self._git.subjects_and_times(others)
        return known | {commit: TimelineCommit(commit, *found.get(commit, ("", None))) for commit in sorted(others)}

    def _notes(self, published: Collection[str], order: Sequence[str], branch: str | None) -> list[str]:
        notes = [f"Left out: {problem}" for problem in sorted(self._damaged)[:_MOST_DAMAGED]]
        if (more := len(self._damaged) - _MOST_DAMAGED) > 0:
            notes.append(f"Left out: {format_count(more, 'more damaged file')}.")
        if strays := len({*published} - {*order}) if order else 0:
            where = f"The history has results of {format_count(strays, 'commit')} that {branch or 'HEAD'} lacks"
            then = "They are left out." if branch else "They are shown by date. To leave them out, pass --branch."
            notes.append(f"{where}, as after a branch is rewritten. {then}")
        notes += self._gaps()
        if not (count := len(self.timeline.commits)):
            notes.append(f"There are no results{f' of {branch}' if branch else ''} yet. `crossrig publish` adds some.")
        elif count == 1:
            notes.append("Only one commit has results, so nothing can have changed yet.")
        return notes

    def _gaps(self) -> Iterator[str]:
        """What may hide a change."""
        commits = self.timeline.commits
        for device, places in sorted(self.timeline.devices.items()):
            if len(commits) - 1 - places[-1] >= _LATE * np.diff(places[-10:]).max(initial=1):
                yield f"{device} has no results after {commits[places[-1]].id[:12]}."
        series = ((self.fits[key], one) for key, one in self.timeline.series.items())
        if count := sum(len(one.at) >= _ENOUGH and not (fit.noise or fit.is_exact) for fit, one in series):
            yield f"{count} series cannot be judged, since no one machine has measured four of their commits."
