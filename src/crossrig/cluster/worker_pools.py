"""Which workers may run a task. Its key names one device, environment and set of tools, so they must agree in those."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec

from crossrig.cluster import worker
from crossrig.cluster.connection import ClusterConnection
from crossrig.cluster.messages import Capabilities, Requirements, Unsupported
from crossrig.config.image_pins import SCHEMA, Lock
from crossrig.engine.tools import lies_in_workspace
from crossrig.engine.variables import all_variables
from crossrig.files.digests import hash_text
from crossrig.model.content import is_executable
from crossrig.model.execution import Site
from crossrig.model.labels import HOST
from crossrig.model.task import Task
from crossrig.model.units import format_count


@dataclass
class WorkerPool:
    requirements: Requirements
    capabilities: Capabilities
    members: dict[str, Capabilities]
    """By address."""
    asked: set[str] = field(default_factory=set)

    @property
    def resource(self) -> str | None:
        """The Dask resource that stands for its device."""
        return _resource(self.requirements.task) if self.capabilities.device else None


class WorkerPools:
    def __init__(self, connection: ClusterConnection, site: Site) -> None:
        self._connection = connection
        self._site = site
        self._by_requirements: dict[str, WorkerPool | Unsupported] = {}
        self._mutex = threading.RLock()

    def for_device(self, task: Task) -> WorkerPool | Unsupported:
        """All of a device's tasks go to like machines, since one may compile for the CPU that another found."""
        asked = _bare(task, on_device=task.on_device, device=task.device if task.on_device else None)
        return self._pool_for(asked, lambda: self._candidates(task), with_tools=False)

    def for_task(self, task: Task, environ: Mapping[str, str]) -> WorkerPool | Unsupported:
        with_device = self.for_device(task) if task.on_device else None
        if isinstance(with_device, Unsupported):
            return with_device
        tools = tuple(tool for tool in task.tools if not lies_in_workspace(tool))
        read = {"PATH", "LD_LIBRARY_PATH", *(tool.strip("$?") for tool in tools if tool.startswith("$"))}
        asked = _bare(
            task,
            **{name: getattr(task, name) for name in ("image", "on_device", "hints", "resources")},
            device=task.device if task.on_device else None,
            tools=tools,
            env={name: value for name, value in all_variables(task, environ).items() if name in read},
        )
        return self._pool_for(
            asked, lambda: list(with_device.members if with_device else self._connection.workers()), with_tools=True
        )

    def present(self, pool: WorkerPool) -> dict[str, Capabilities]:
        """Its members that are alive, with any newcomer that is like them."""
        with self._mutex:
            workers = self._connection.workers()
            if new := set(self._candidates(pool.requirements.task)) - pool.asked:
                pool.asked |= new
                answers = self._connection.ask(
                    new, worker.check_capabilities, self._connection.session, pool.requirements, True
                )
                alike = {
                    address: found
                    for address, found in answers.items()
                    if isinstance(found, Capabilities) and found.identity == pool.capabilities.identity
                }
                self._declare(pool, alike)
                pool.members |= alike
            return {address: found for address, found in pool.members.items() if address in workers}

    def _candidates(self, task: Task) -> list[str]:
        """If some workers were started with a device as a resource, only those have it."""
        workers = self._connection.workers()
        name = task.device.name if task.on_device and task.device else None
        return [address for address, about in workers.items() if name in about["resources"]] or list(workers)

    def _pool_for(
        self, task: Task, candidates: Callable[[], list[str]], *, with_tools: bool
    ) -> WorkerPool | Unsupported:
        name = hash_text(repr((task, with_tools)))
        with self._mutex:
            if name not in self._by_requirements:
                requirements, asked = self._requirements(name, task), candidates()
                answers = self._connection.ask(
                    asked, worker.check_capabilities, self._connection.session, requirements, with_tools
                )
                self._by_requirements[name] = pool = self._largest(requirements, answers)
                if isinstance(pool, WorkerPool) and with_tools:
                    pool.asked = set(self._connection.workers())
                    self._declare(pool, pool.members)
            return self._by_requirements[name]

    def _largest(self, requirements: Requirements, answers: Mapping[str, object]) -> WorkerPool | Unsupported:
        groups: dict[str, dict[str, Capabilities]] = {}
        for address, found in sorted(answers.items()):
            if isinstance(found, Capabilities):
                groups.setdefault(found.identity, {})[address] = found
        if not groups:
            return _unsupported(requirements.task, list(answers.values()))
        ranked = sorted(groups.items(), key=lambda group: (_rank(_first(group[1])), -len(group[1]), group[0]))
        members = ranked[0][1]
        others = [
            found for _, group in ranked[1:] for found in group.values() if _rank(found) == _rank(_first(members))
        ]
        if others:
            what = f'the environment "{requirements.task.image}"' if requirements.task.image else "a device or a tool"
            self._site.warn(
                f"{format_count(len(others), 'worker')} of {len(answers)} would differ from the rest in {what}, "
                "and so will get no task that needs it. Workers agree when they have like machines and pinned images."
            )
        return WorkerPool(requirements, _first(members), members)

    def _declare(self, pool: WorkerPool, members: Mapping[str, Capabilities]) -> None:
        if pool.capabilities.device:
            exclusive = bool(pool.capabilities.device.exclusive)
            self._connection.ask(members, worker.declare_resources, pool.resource, exclusive=exclusive)

    def _requirements(self, name: str, task: Task) -> Requirements:
        lineage = self._site.recipes.get(task.image).lineage if task.image and "@" not in task.image else []
        files = {
            f"{recipe.name}/{path}": ((recipe.folder / path).read_bytes(), is_executable(content))
            for recipe in lineage
            for path, content in recipe.files.items()
        }
        pins = {
            recipe.name: pin
            for recipe in lineage
            for pin in reversed(list(self._site.pins.of(recipe)))
            if pin.recipe == recipe.digest and pin.published
        }
        return Requirements(name, task, files, Lock(SCHEMA, images=pins))


def _bare(task: Task, **fields: object) -> Task:
    label = "//:task" if task.target == HOST else f"//:task@{task.target}"
    return msgspec.structs.replace(Task(label=label, folder=""), **fields)


def _resource(task: Task) -> str:
    """Not the device's bare name, which is for whoever starts a worker to declare."""
    return f"crossrig-{task.device.name if task.device else task.target}"


def _rank(found: Capabilities) -> tuple[bool, bool]:
    """A task that can do without its device, or with an emulator, would still rather have the real one."""
    return not found.device, bool(found.device and found.device.emulated)


def _first(members: Mapping[str, Capabilities]) -> Capabilities:
    return next(iter(members.values()))


def _unsupported(task: Task, answers: list[object]) -> Unsupported:
    unsupported = [
        found if isinstance(found, Unsupported) else Unsupported(f"a worker failed to answer: {found!r}", failed=True)
        for found in answers
    ] or [Unsupported("the cluster has no worker left", failed=True)]
    worst = max(unsupported, key=lambda answer: answer.failed)
    name = f' for "{task.device.name}"' if task.on_device and task.device else ""
    reason = f"the cluster has no worker{name or ' that can run it'}: {worst.reason}"
    return Unsupported(reason, worst.failed, worst.wrong_device)
