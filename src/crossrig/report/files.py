"""The files that `run` is asked to write: the summary, the JUnit report and the trace."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crossrig.engine.records import TaskResult
from crossrig.files.atomic import make_ignored_folder
from crossrig.graph.selection import Selection
from crossrig.graph.workspace import Workspace
from crossrig.model.events import Listener, Outcome, Status
from crossrig.model.units import format_duration

JUNIT = "build/results/junit.xml"
_MOST_LINKS = 8


class ReportFiles:
    def __init__(
        self, workspace: Workspace, selection: Selection, paths: Mapping[str, Path], *, had_arguments: bool
    ) -> None:
        """`paths` has those of `summary`, `junit` and `trace` that were asked for."""
        self._root = workspace.root
        self._paths = paths
        self._trace = None
        if "trace" in paths:
            from crossrig.report.trace import TraceWriter

            self._trace = TraceWriter(paths["trace"], selection.tasks)
        self.listeners: list[Listener] = [self._trace] if self._trace else []
        if "summary" in paths:
            from crossrig.report.summary import SummaryWriter

            commit, mode = workspace.commit(), workspace.mode
            self.listeners.append(SummaryWriter(paths["summary"], commit, mode=mode, had_arguments=had_arguments))

    def finish(self, results: Sequence[TaskResult]) -> None:
        self._write_junit(result.outcome for result in results)
        if self._trace and (chain := self._trace.critical_path):
            shown = chain if len(chain) <= _MOST_LINKS else [*chain[:3], f"{len(chain) - 6} more", *chain[-3:]]
            print(f"Critical path, {format_duration(self._trace.critical_seconds)}: {' -> '.join(shown)}")
        for path in self._paths.values():
            relative = os.path.relpath(path.resolve(), self._root)
            inputs = (result.action.inputs for result in results if result.action)
            if any(found.listed and relative in found.files for found in inputs):
                print(
                    f"{path} is an input of some tasks, so they are never cached. Have git ignore it.", file=sys.stderr
                )

    def _write_junit(self, outcomes: Iterable[Outcome]) -> None:
        tests = [
            found for found in outcomes if found.kind == "test" and (found.selected or found.status != Status.CACHED)
        ]
        if "junit" in self._paths or any(outcome.selected for outcome in tests):
            from crossrig.report.junit import write_merged

            if "junit" not in self._paths:
                make_ignored_folder((self._root / JUNIT).parent)
            write_merged(self._paths.get("junit", self._root / JUNIT), self._root, tests)
