"""The dask executor."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crossrig.cluster.connection import ClusterConnection
from crossrig.cluster.dispatch import Inbox, RemoteCall
from crossrig.cluster.messages import TOPIC, Unsupported, Update
from crossrig.cluster.worker_pools import WorkerPool, WorkerPools
from crossrig.engine.variables import secret_values
from crossrig.model.device import Absent, Device
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError, UsageError, WrongDevice
from crossrig.model.execution import Announce, Exit, Output, Request, Setup, Site
from crossrig.model.task import Task

_MOST_SLOTS = 512


class _Assignment(NamedTuple):
    pool: WorkerPool
    secrets: list[str]
    exclusive: tuple[str, ...]


class DaskExecutor:
    def __init__(self, site: Site, address: str) -> None:
        self._site = site
        self._connection = ClusterConnection(address, site.cancel)
        self._pools = WorkerPools(self._connection, site)
        self._assignments: dict[str, _Assignment] = {}
        self._inboxes: dict[str, Inbox] = {}
        self._connection.client.subscribe_topic(TOPIC, self._deliver)
        # With a second in line, a thread does not stand idle while a result goes back.
        self.slots = min(_MOST_SLOTS, 2 * sum(about["nthreads"] for about in self._connection.workers().values()))

    def device(self, task: Task) -> Device | Absent | CrossrigError:
        pool = self._pools.for_device(task)
        return (
            _as_problem(pool)
            if isinstance(pool, Unsupported)
            else pool.capabilities.device or Absent("no worker has it")
        )

    def assign_worker(self, task: Task, environ: Mapping[str, str]) -> Setup | Absent:
        pool = self._pools.for_task(task, environ)
        if isinstance(pool, Unsupported):
            if isinstance(problem := _as_problem(pool), Absent):
                return problem
            raise problem
        found = pool.capabilities
        self._assignments[task.label] = _Assignment(pool, secret_values(task, environ), task.exclusive)
        return Setup(task, found.environment, found.device, found.resources, found.tools, worker=found.machine)

    def unpinned(self, image: str) -> str | None:
        recipe = None if "@" in image else self._site.recipes.get(image)
        if recipe and not any(pin.published for pin in self._site.pins.of(recipe) if pin.recipe == recipe.digest):
            return "it has no published pin. Publish it: crossrig images push"
        found = self._environment(image)
        return None if found.pinned else f"the workers would run it in {found.description}"

    def resolve(self, image: str | None, announce: Announce) -> Environment:
        return self._environment(image)

    def prepare(self, environment: Environment, announce: Announce) -> None:
        """Each worker does, before its first request."""

    def execute(self, request: Request, output: Output) -> Exit:
        pool, secrets, exclusive = self._assignments[request.label]
        if secrets:  # Whatever runs from now on may read what this writes, and pack or encode it.
            self._connection.take_lease()
        only = next(iter(pool.members)) if request.alone else None
        call = RemoteCall(self._connection, self._pools, pool, self._site, self._inboxes, output)
        return call.execute(request, secrets, exclusive, only)

    def interact(self, request: Request) -> Exit:
        raise UsageError("A worker has no terminal. Leave out --executor dask.")

    def close(self) -> None:
        self._connection.close()

    def _environment(self, image: str | None) -> Environment:
        pool = self._pools.for_task(Task(label="//:task", folder="", image=image), {})
        if isinstance(pool, Unsupported):
            raise CrossrigError(pool.reason)
        assert pool.capabilities.environment
        return pool.capabilities.environment

    def _deliver(self, event: tuple[float, Any]) -> None:
        key, what, content = event[1]
        if inbox := self._inboxes.get(key):
            inbox.put((Update(what), bytes(content)))


def _as_problem(answer: Unsupported) -> Absent | CrossrigError:
    kind = WrongDevice if answer.wrong_device else CrossrigError if answer.failed else Absent
    return kind(answer.reason)
