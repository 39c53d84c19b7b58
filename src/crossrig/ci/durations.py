"""How long each task took when it last ran: in this workspace, or in the runs whose summaries are given."""

import statistics
from collections.abc import Iterable
from pathlib import Path

from crossrig.engine.last_runs import LastRuns
from crossrig.graph.workspace import Workspace
from crossrig.model.events import Status
from crossrig.report.summary import read_summary

SUMMARIES = "build/results/summaries"


class Durations:
    def __init__(self, workspace: Workspace, summaries: Iterable[Path]) -> None:
        """A folder that is absent holds none, as before a first run."""
        history = LastRuns(workspace.state)
        self._known = {label: history.seconds(label) for label in workspace.plan.tasks if history.key(label)}
        for given in summaries:
            for path in [given] if given.suffix == ".json" else sorted(given.rglob("*.json")):
                ran = (
                    task for task in read_summary(path).tasks if task.status == Status.RAN and 0 <= task.seconds < 1e9
                )
                self._known |= {task.label: task.seconds for task in ran}
        self._usual = statistics.median(self._known.values() or [1.0])

    def of(self, label: str) -> float:
        return self._known.get(label, self._usual)
