"""Which executor and environment each task gets. Each environment is set up once, and its failure remembered."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from typing import TypeVar, cast

from crossrig.engine.once import Once
from crossrig.engine.task_log import TaskLog
from crossrig.model.device import Absent
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError, UsageError, suggest
from crossrig.model.events import EventBus, Started, Stopped
from crossrig.model.execution import Announce, Executor, Output, RemoteExecutor, Site
from crossrig.model.extensions import ExecutorType
from crossrig.model.task import Task

T = TypeVar("T")


class SetupFailed(CrossrigError):
    def __init__(self, message: str, log: str | None) -> None:
        super().__init__(message)
        self.log = log


class ExecutorPool:
    def __init__(
        self,
        types: Mapping[str, ExecutorType],
        choice: str,
        site: Site,
        events: EventBus,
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
        self._automatic = Once[None, tuple[str, str]]()
        self._executors = Once[str, Executor]()
        self._resolved = Once[tuple[str, str | None], Environment | SetupFailed]()
        self._prepared = Once[tuple[str, str | None], SetupFailed | None]()

    @property
    def environments(self) -> list[Environment]:
        return [found for found in self._resolved.values.values() if isinstance(found, Environment)]

    def cluster(self) -> RemoteExecutor | None:
        chosen = self._types.get(self._choice)
        return cast(RemoteExecutor, self._executor(self._choice)) if chosen and chosen.cluster else None

    def environment(self, task: Task) -> Environment:
        name, image = self._executor_name(task), task.image
        environment = self._resolved.get(
            (name, image), lambda: self._set_up(image, partial(self._executor(name).resolve, image), self._working)
        )
        if isinstance(environment, SetupFailed):
            raise environment
        if environment.kind == "venv" and task.placement != "host":
            why = self._choose()[1]
            self._events.note(f"Not in the pinned image: tasks run on the host, in a venv{why}")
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
        preparing = partial(executor.prepare, environment)
        # Whoever prepares an environment is about to use it, and so holds the machine already.
        if failure := self._prepared.get((name, task.image), lambda: self._set_up(task.image, preparing, nullcontext)):
            raise failure
        return executor

    def close(self) -> None:
        for executor in self._executors.values.values():
            executor.close()

    def _executor_name(self, task: Task) -> str:
        if task.placement == "host" or not (task.run if self.cluster() else task.image):
            return "host"
        return self._choose()[0]

    def _choose(self) -> tuple[str, str]:
        """The executor for tasks that have an image, and the end of a sentence that says why it is the host."""
        return self._automatic.get(None, self._probe_automatic) if self._choice == "auto" else (self._choice, ".")

    def _probe_automatic(self) -> tuple[str, str]:
        why = "."
        for type_ in filter(lambda type_: type_.automatic, self._types.values()):
            if not isinstance(found := type_.probe(), Absent):
                return type_.name, "."
            why = f", since {found.reason}"
        return "host", why

    def _executor(self, name: str) -> Executor:
        return self._executors.get(name, lambda: self._types[name].open(self._site))

    def _set_up(
        self, image: str | None, action: Callable[[Announce], T], working: Callable[[], AbstractContextManager[None]]
    ) -> T | SetupFailed:
        name = "environment " + (image or "host").partition("@")[0].rpartition("/")[2].replace(":", "-")
        log: TaskLog | None = None
        began, succeeded = time.monotonic(), False

        def announce(detail: str) -> Output:
            nonlocal log
            if log is None:
                held.enter_context(working())
            log = log or TaskLog(self._site.root, name, self._events)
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
