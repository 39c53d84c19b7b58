"""Planning a workspace again, so that its benchmarks run under profilers."""

import argparse

from crossrig.api import PluginSet, UsageError, Workspace, suggest
from crossrig_tasks.benchmark.measure.counting import counting_tasks, with_counting
from crossrig_tasks.benchmark.measure.profilers import PROFILING, ProfileRequest, profilers
from crossrig_tasks.benchmark.profile.session import PlannedTask
from crossrig_tasks.benchmark.results.metrics import FILE_BYTES, INSTRUCTIONS, TIME

METRICS = (TIME, INSTRUCTIONS, FILE_BYTES)


def add_profiler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profiler", metavar="NAME", help="use this one where it can be used, such as perf or py-spy")


def check_profiler(plugins: PluginSet, name: str | None) -> None:
    if name and name not in (known := profilers(plugins)):
        raise UsageError(f'There is no profiler "{name}".{suggest(name, known)}')


class ProfilePlans:
    """Each workspace is planned once for each metric."""

    def __init__(self, profiler: str | None) -> None:
        self._profiler = profiler
        self._plans: dict[tuple[Workspace, str], Workspace] = {}

    def find(self, task: PlannedTask, metric: str) -> PlannedTask | None:
        """The task that profiles a benchmark. None if its instructions cannot be counted."""
        workspace, label, _ = task
        if (workspace, metric) not in self._plans:
            amended = with_counting(workspace) if metric == INSTRUCTIONS else workspace.amended
            amended = {**amended, PROFILING: ProfileRequest(metric, self._profiler)}
            planned = Workspace(workspace.root, workspace.plugins, amended=amended, mode=workspace.mode)
            self._plans[workspace, metric] = planned
        planned = self._plans[workspace, metric]
        own = counting_tasks(planned).get(label) if metric == INSTRUCTIONS else label
        return task._replace(workspace=planned, label=own) if own else None
