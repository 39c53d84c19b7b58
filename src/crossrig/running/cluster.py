"""The adapter from `Cluster`, the first release's interface, to `RemoteExecutor`."""

import threading
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, cast

from msgspec.structs import replace

from crossrig.engine.variables import forwarded_names
from crossrig.model.device import Absent
from crossrig.model.execution import Cluster, Executor, Setup, Site
from crossrig.model.extensions import ExecutorType
from crossrig.model.task import Task


class _ClusterAdapter:
    def __init__(self, cluster: Cluster, selected: Collection[str], sandboxed: bool) -> None:
        self._cluster = cluster
        self._selected = selected
        self._sandboxed = sandboxed
        self._one_at_a_time = threading.Lock()
        self.slots = cluster.seats

    def assign_worker(self, task: Task, environ: Mapping[str, str]) -> Setup | Absent:
        from crossrig.running.step import Step

        step = Step(task, task.label in self._selected, self._sandboxed, forwarded=forwarded_names(task, environ))
        with self._one_at_a_time:
            absent = self._cluster.furnish(step, environ)
        return absent or Setup(
            step.task, step.environment, step.device, step.resources, step.tools, {}, step.found, step.worker
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cluster, name)


def adapt_clusters(types: Mapping[str, ExecutorType], selected: Collection[str]) -> dict[str, ExecutorType]:
    """The same executors, of which each cluster is a `RemoteExecutor`."""

    def open_cluster(type_: ExecutorType, site: Site) -> Executor:
        opened = type_.open(site)
        if hasattr(opened, "assign_worker"):
            return opened
        return cast(Executor, _ClusterAdapter(cast(Cluster, opened), selected, site.sandbox))

    return {
        name: replace(type_, open=partial(open_cluster, type_)) if type_.cluster else type_
        for name, type_ in types.items()
    }
