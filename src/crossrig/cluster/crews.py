"""Which workers may run a task. Its key names one device, environment and set of tools, so they must agree in those."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec

from crossrig.cluster import worker
from crossrig.cluster.connection import Connection
from crossrig.cluster.messages import Finding, Need, Refusal
from crossrig.environments.pins import SCHEMA, Lock
from crossrig.executors.interface import Site
from crossrig.files.index import hash_text
from crossrig.graph.labels import HOST
from crossrig.graph.task import Task
from crossrig.running.tools import lies_in_workspace
from crossrig.running.variables import all_variables
from crossrig.units import count


@dataclass
class Crew:
    need: Need
    finding: Finding
    members: dict[str, Finding]
    """By address."""
    asked: set[str] = field(default_factory=set)

    @property
    def resource(self) -> str | None:
        """The Dask resource that stands for its device."""
        return _resource(self.need.task) if self.finding.device else None


class Crews:
    def __init__(self, connection: Connection, site: Site) -> None:
        self._connection = connection
        self._site = site
        self._formed: dict[str, Crew | Refusal] = {}
        self._mutex = threading.RLock()

    def for_device(self, task: Task) -> Crew | Refusal:
        """All of a device's tasks go to like machines, since one may compile for the CPU that another found."""
        asked = _bare(task, on_device=task.on_device, device=task.device if task.on_device else None)
        return self._form(asked, lambda: self._candidates(task), equip=False)

    def for_task(self, task: Task, outside: Mapping[str, str]) -> Crew | Refusal:
        seated = self.for_device(task) if task.on_device else None
        if isinstance(seated, Refusal):
            return seated
        tools = tuple(tool for tool in task.tools if not lies_in_workspace(tool))
        read = {"PATH", "LD_LIBRARY_PATH", *(tool.strip("$?") for tool in tools if tool.startswith("$"))}
        asked = _bare(
            task,
            **{name: getattr(task, name) for name in ("image", "on_device", "hints", "resources")},
            device=task.device if task.on_device else None,
            tools=tools,
            env={name: value for name, value in all_variables(task, outside).items() if name in read},
        )
        return self._form(asked, lambda: list(seated.members if seated else self._connection.workers()), equip=True)

    def present(self, crew: Crew) -> dict[str, Finding]:
        """Its members that are alive, with any newcomer that is like them."""
        with self._mutex:
            workers = self._connection.workers()
            if new := set(self._candidates(crew.need.task)) - crew.asked:
                crew.asked |= new
                answers = self._connection.ask(new, worker.survey, self._connection.session, crew.need, True)
                alike = {
                    address: found
                    for address, found in answers.items()
                    if isinstance(found, Finding) and found.identity == crew.finding.identity
                }
                self._declare(crew, alike)
                crew.members |= alike
            return {address: found for address, found in crew.members.items() if address in workers}

    def _candidates(self, task: Task) -> list[str]:
        """If some workers were started with a device as a resource, only those have it."""
        workers = self._connection.workers()
        name = task.device.name if task.on_device and task.device else None
        return [address for address, about in workers.items() if name in about["resources"]] or list(workers)

    def _form(self, task: Task, candidates: Callable[[], list[str]], *, equip: bool) -> Crew | Refusal:
        name = hash_text(repr((task, equip)))
        with self._mutex:
            if name not in self._formed:
                need, asked = self._need(name, task), candidates()
                answers = self._connection.ask(asked, worker.survey, self._connection.session, need, equip)
                self._formed[name] = crew = self._largest(need, answers)
                if isinstance(crew, Crew) and equip:
                    crew.asked = set(self._connection.workers())
                    self._declare(crew, crew.members)
            return self._formed[name]

    def _largest(self, need: Need, answers: Mapping[str, object]) -> Crew | Refusal:
        groups: dict[str, dict[str, Finding]] = {}
        for address, found in sorted(answers.items()):
            if isinstance(found, Finding):
                groups.setdefault(found.identity, {})[address] = found
        if not groups:
            return _refusal(need.task, list(answers.values()))
        # A task that can do without its device would still rather have it.
        ranked = sorted(groups.items(), key=lambda group: (not _first(group[1]).device, -len(group[1]), group[0]))
        members = ranked[0][1]
        others = [found for _, group in ranked[1:] for found in group.values() if found.device or not need.task.device]
        if others:
            what = f'the environment "{need.task.image}"' if need.task.image else "a device or a tool"
            self._site.warn(
                f"{count(len(others), 'worker')} of {len(answers)} would differ from the rest in {what}, "
                "and so will get no task that needs it. Workers agree when they have like machines and pinned images."
            )
        return Crew(need, _first(members), members)

    def _declare(self, crew: Crew, members: Mapping[str, Finding]) -> None:
        if crew.finding.device:
            exclusive = bool(crew.finding.device.exclusive)
            self._connection.ask(members, worker.enlist, crew.resource, exclusive=exclusive)

    def _need(self, name: str, task: Task) -> Need:
        lineage = self._site.recipes.get(task.image).lineage if task.image and "@" not in task.image else []
        files = {
            f"{recipe.name}/{path}": ((recipe.folder / path).read_bytes(), state.endswith("x"))
            for recipe in lineage
            for path, state in recipe.files.items()
        }
        pins = {
            recipe.name: pin
            for recipe in lineage
            for pin in reversed(list(self._site.pins.of(recipe)))
            if pin.recipe == recipe.digest and pin.published
        }
        return Need(name, task, files, Lock(SCHEMA, images=pins))


def _bare(task: Task, **fields: object) -> Task:
    label = "//:task" if task.target == HOST else f"//:task@{task.target}"
    return msgspec.structs.replace(Task(label=label, folder=""), **fields)


def _resource(task: Task) -> str:
    """Not the device's bare name, which is for whoever starts a worker to declare."""
    return f"crossrig-{task.device.name if task.device else task.target}"


def _first(members: Mapping[str, Finding]) -> Finding:
    return next(iter(members.values()))


def _refusal(task: Task, answers: list[object]) -> Refusal:
    refusals = [
        found if isinstance(found, Refusal) else Refusal(f"a worker failed to answer: {found!r}", failed=True)
        for found in answers
    ] or [Refusal("the cluster has no worker left", failed=True)]
    worst = max(refusals, key=lambda refusal: refusal.failed)
    name = f' for "{task.device.name}"' if task.on_device and task.device else ""
    reason = f"the cluster has no worker{name or ' that can run it'}: {worst.reason}"
    return Refusal(reason, worst.failed, worst.wrong_device)
