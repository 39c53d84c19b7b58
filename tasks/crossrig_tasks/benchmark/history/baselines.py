"""What a history holds of each series, from one commit backwards."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from crossrig.api import Commits
from crossrig_tasks.benchmark.results.records import Results
from crossrig_tasks.benchmark.results.series import DataPoint, SeriesKey, data_points

if TYPE_CHECKING:
    from crossrig_tasks.benchmark.history.store import HistoryStore

MOST_COMMITS = 200


class Baselines:
    def __init__(self, files: Sequence[Results] = ()) -> None:
        """The newest come first, here and in `series`."""
        clean = {(results.commit, results.device) for results in files if not results.dirty}
        self._files = files = [one for one in files if not (one.dirty and (one.commit, one.device) in clean)]
        self.series: dict[SeriesKey, list[DataPoint]] = {}
        for point in (point for results in files for point in data_points(results)):
            if point.value is not None:
                self.series.setdefault(point.key, []).append(point)

    def baselines(self, heads: Mapping[SeriesKey, DataPoint]) -> dict[SeriesKey, DataPoint]:
        """Each series' nearest, from a like machine if it has one. Also those of the head's devices that it lacks."""
        found: dict[SeriesKey, DataPoint] = {}
        for device in {head.results.device for head in heads.values()}:
            own = [results for results in self._files if results.device == device]
            found |= {
                one.key: one for results in own if results.commit == own[0].commit for one in data_points(results)
            }
        for key in heads.keys() & self.series.keys():
            like = (one for one in self.series[key] if one.machine == heads[key].machine)
            found[key] = next(like, self.series[key][0])
        return found


def read_baselines(store: "HistoryStore", commits: Commits, start: str | None, head: Sequence[Results]) -> Baselines:
    """With no `start` that git knows, it takes what was published last. A commit is never its own baseline."""
    from crossrig_tasks.benchmark.history.store import name_of

    names, own = store.names(), set(map(name_of, head))
    others = names.keys() - {results.commit for results in head if not results.dirty}
    order = [commit for commit in (commits.nearest_first(start) if start else names) if commit in others]
    published = store.read(name for commit in order[:MOST_COMMITS] for name in names[commit] if name not in own)
    return Baselines([one.results for one in published])
