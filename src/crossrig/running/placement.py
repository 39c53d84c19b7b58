"""Which executor and environment each task gets. Each environment is set up once, and its failure remembered."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from crossrig.environments.environment import Environment
from crossrig.errors import CrossrigError, UsageError, suggest
from crossrig.executors.interface import Announce, Executor, Output, Site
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
    def __init__(self, types: Mapping[str, ExecutorType], choice: str, site: Site, events: Events) -> None:
        if choice != "auto":
            if choice not in types:
                raise UsageError(f'There is no executor "{choice}".{suggest(choice, ["auto", *types])}')
            if isinstance(found := types[choice].probe(), Absent):
                raise UsageError(f"--executor {choice}: {found.reason}")
        self._types = types
        self._choice = choice
        self._site = site
        self._events = events
        self._executors: dict[str, Executor] = {}
        self._results: dict[tuple[str, ...], object] = {}
        self._mutexes: dict[tuple[str, ...], threading.Lock] = {}

    @property
    def environments(self) -> list[Environment]:
        return list(dict.fromkeys(found for found in self._results.values() if isinstance(found, Environment)))

    def environment(self, task: Task) -> Environment:
        name = self._executor_name(task)
        executor = self._executor(name)
        environment = self._once("resolve", name, task.image, lambda say: executor.resolve(task.image, say))
        if environment.kind == "venv" and task.placement != "host":
            self._events.note(f'Not in the pinned image: tasks for "{environment.name}" run on the host, in a venv.')
        return environment

    def prepared(self, task: Task, environment: Environment) -> Executor:
        name = self._executor_name(task)
        executor = self._executor(name)
        self._once("prepare", name, task.image, lambda say: executor.prepare(environment, say))
        return executor

    def close(self) -> None:
        for executor in self._executors.values():
            executor.close()

    def _executor_name(self, task: Task) -> str:
        if task.image is None or task.placement == "host":
            return "host"
        if self._choice == "auto":
            preferred = (type_ for type_ in self._types.values() if type_.automatic)
            self._choice = next((type_.name for type_ in preferred if not isinstance(type_.probe(), Absent)), "host")
        return self._choice

    def _executor(self, name: str) -> Executor:
        if name not in self._executors:
            self._executors[name] = self._types[name].open(self._site)
        return self._executors[name]

    def _once(self, stage: str, executor: str, image: str | None, action: Callable[[Announce], T]) -> T:
        asked = (stage, executor, image or "")
        with self._mutexes.setdefault(asked, threading.Lock()):
            if asked not in self._results:
                self._results[asked] = self._attempt(image or "host", action)
        if isinstance(result := self._results[asked], SetupFailed):
            raise result
        return cast(T, result)

    def _attempt(self, image: str, action: Callable[[Announce], T]) -> T | SetupFailed:
        name = "environment " + image.partition("@")[0].rpartition("/")[2].replace(":", "-")
        log: Log | None = None
        began, succeeded = time.monotonic(), False

        def announce(detail: str) -> Output:
            nonlocal log
            log = log or Log(self._site.root, name, self._events)
            self._events.emit(Started(name, detail))
            return log.write

        try:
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
