"""Which executor and environment each task gets. Each environment is set up once, and its failure remembered."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import TypeVar, cast

from crossrig.environments.environment import Environment
from crossrig.errors import CrossrigError, UsageError, suggest
from crossrig.executors.interface import Announce, Cluster, Executor, Output, Site
from crossrig.graph.task import Task
from crossrig.plugins.records import Absent, ExecutorType
from crossrig.running.events import Events, Started, Stopped
from crossrig.running.log import Log

T = TypeVar("T")


class SetupFailed(CrossrigError):
    def __init__(self, message: str, log: str | None) -> None:
        super().__init__(message)
        self.log = log


class Placement:
    def __init__(
        self,
        types: Mapping[str, ExecutorType],
        choice: str,
        site: Site,
        events: Events,
        working: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`working` waits for any measurement on this machine, and holds off the next."""
        if choice != "auto":
            if choice not in types:
                raise UsageError(f'There is no executor "{choice}".{suggest(choice, ["auto", *types])}')
            if isinstance(found := types[choice].probe(), Absent):
                raise UsageError(f"--executor {choice}: {found.reason}")
        self._types = types
        self._choice = choice
        self._site = site
        self._events = events
        self._working = working
        self._passed_over = "."
        self._executors: dict[str, Executor] = {}
        self._results: dict[tuple[str, ...], object] = {}
        self._mutexes: dict[tuple[str, ...], threading.Lock] = {}

    @property
    def environments(self) -> list[Environment]:
        return list(dict.fromkeys(found for found in self._results.values() if isinstance(found, Environment)))

    def cluster(self) -> Cluster | None:
        chosen = self._types.get(self._choice)
        return cast(Cluster, self._executor(self._choice)) if chosen and chosen.cluster else None

    def environment(self, task: Task) -> Environment:
        name = self._executor_name(task)
        executor = self._executor(name)
        environment = self._once("resolve", name, task.image, lambda say: executor.resolve(task.image, say))
        if environment.kind == "venv" and task.placement != "host":
            self._events.note(f"Not in the pinned image: tasks run on the host, in a venv{self._passed_over}")
        elif environment.kind == "image" and not environment.pinned:
            self._events.note(f"Not in a pinned image: {environment.description} was built on this machine.")
        return environment

    def require_pinned(self, tasks: Iterable[Task]) -> None:
        """Tasks that have no image pass, and so do downloads, which stay on the host and are pinned by checksum."""
        for image, task in {task.image: task for task in tasks if task.image and task.placement != "host"}.items():
            if reason := self._executor(self._executor_name(task)).unpinned(image):
                raise UsageError(f'--require-pinned refuses "{image}", which {task.label} needs: {reason}.')

    def prepared(self, task: Task, environment: Environment) -> Executor:
        name = self._executor_name(task)
        executor = self._executor(name)
        if self._types[name].cluster:
            return executor  # Its workers set themselves up.
        self._once("prepare", name, task.image, lambda say: executor.prepare(environment, say))
        return executor

    def close(self) -> None:
        for executor in self._executors.values():
            executor.close()

    def _executor_name(self, task: Task) -> str:
        if task.placement == "host" or not (task.run if self.cluster() else task.image):
            return "host"
        if self._choice == "auto":
            self._choice = "host"
            for type_ in filter(lambda type_: type_.automatic, self._types.values()):
                if not isinstance(found := type_.probe(), Absent):
                    self._choice = type_.name
                    break
                self._passed_over = f", since {found.reason}"
        return self._choice

    def _executor(self, name: str) -> Executor:
        if name not in self._executors:
            self._executors[name] = self._types[name].open(self._site)
        return self._executors[name]

    def _once(self, stage: str, executor: str, image: str | None, action: Callable[[Announce], T]) -> T:
        asked = (stage, executor, image or "")
        with self._mutexes.setdefault(asked, threading.Lock()):
            if asked not in self._results:
                self._results[asked] = self._attempt(image or "host", action, holds_machine=stage == "prepare")
        if isinstance(result := self._results[asked], SetupFailed):
            raise result
        return cast(T, result)

    def _attempt(self, image: str, action: Callable[[Announce], T], *, holds_machine: bool) -> T | SetupFailed:
        name = "environment " + image.partition("@")[0].rpartition("/")[2].replace(":", "-")
        log: Log | None = None
        began, succeeded = time.monotonic(), False

        def announce(detail: str) -> Output:
            nonlocal log
            if log is None and not holds_machine:
                held.enter_context(self._working())
            log = log or Log(self._site.root, name, self._events)
            self._events.emit(Started(name, detail))
            return log.write

        try:
            with ExitStack() as held:
                result = action(announce)
            succeeded = True
        except UsageError:
            raise
        except CrossrigError as error:
            return SetupFailed(str(error), log.path if log else None)
        finally:
            if log:
                log.close()
                self._events.emit(Stopped(name, time.monotonic() - began, succeeded))
        return result
