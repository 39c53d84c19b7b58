"""The dask executor."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crossrig.cluster.connection import Connection
from crossrig.cluster.crews import Crew, Crews
from crossrig.cluster.dispatch import Dispatch, Inbox
from crossrig.cluster.messages import TOPIC, Refusal
from crossrig.environments.environment import Environment
from crossrig.errors import CrossrigError, UsageError, WrongDevice
from crossrig.executors.interface import Announce, Exit, Output, Request, Site
from crossrig.graph.task import Task
from crossrig.plugins.records import Absent, Device
from crossrig.running.step import Step
from crossrig.running.variables import secret_values

_MOST_SEATS = 512


class _Posting(NamedTuple):
    crew: Crew
    secrets: list[str]
    exclusive: tuple[str, ...]


class DaskExecutor:
    def __init__(self, site: Site, address: str) -> None:
        self._site = site
        self._connection = Connection(address, site.cancel)
        self._crews = Crews(self._connection, site)
        self._postings: dict[str, _Posting] = {}
        self._inboxes: dict[str, Inbox] = {}
        self._connection.client.subscribe_topic(TOPIC, self._deliver)
        # With a second in line, a thread does not stand idle while a result goes back.
        self.seats = min(_MOST_SEATS, 2 * sum(about["nthreads"] for about in self._connection.workers().values()))

    def device(self, task: Task) -> Device | Absent | CrossrigError:
        crew = self._crews.for_device(task)
        return _verdict(crew) if isinstance(crew, Refusal) else crew.finding.device or Absent("no worker has it")

    def furnish(self, step: Step, outside: Mapping[str, str]) -> Absent | None:
        crew = self._crews.for_task(step.task, outside)
        if isinstance(crew, Refusal):
            if isinstance(verdict := _verdict(crew), Absent):
                return verdict
            raise verdict
        found = crew.finding
        step.worker, step.device, step.resources = found.machine, found.device, found.resources
        step.environment, step.tools = found.environment, dict(found.tools)
        self._postings[step.task.label] = _Posting(crew, secret_values(step.task, outside), step.task.exclusive)
        return None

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
        crew, secrets, exclusive = self._postings[request.label]
        only = next(iter(crew.members)) if request.alone else None
        dispatch = Dispatch(self._connection, self._crews, crew, self._site, self._inboxes, output)
        return dispatch.perform(request, secrets, exclusive, only)

    def interact(self, request: Request) -> Exit:
        raise UsageError("A worker has no terminal. Leave out --executor dask.")

    def close(self) -> None:
        self._connection.close()

    def _environment(self, image: str | None) -> Environment:
        crew = self._crews.for_task(Task(label="//:task", folder="", image=image), {})
        if isinstance(crew, Refusal):
            raise CrossrigError(crew.reason)
        assert crew.finding.environment
        return crew.finding.environment

    def _deliver(self, event: tuple[float, Any]) -> None:
        key, what, content = event[1]
        if inbox := self._inboxes.get(key):
            inbox.put((what, bytes(content)))


def _verdict(refusal: Refusal) -> Absent | CrossrigError:
    kind = WrongDevice if refusal.wrong_device else CrossrigError if refusal.failed else Absent
    return kind(refusal.reason)
