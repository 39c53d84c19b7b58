"""Executing one step, and storing the result if it can be trusted."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

import msgspec

from crossrig.cache.entry import Entry, Outputs, blob_of
from crossrig.cache.outputs import OutputFiles
from crossrig.cache.store import Store
from crossrig.environments.environment import Environment
from crossrig.errors import CrossrigError
from crossrig.executors.interface import Executor, Exit, Request, Site
from crossrig.files.index import Seen, hash_file
from crossrig.files.removal import remove
from crossrig.locks import MachineLocks
from crossrig.running.events import Events, Outcome, Started
from crossrig.running.log import Log
from crossrig.running.placement import Placement
from crossrig.running.requests import CHECKPOINT, make_request
from crossrig.running.step import Step
from crossrig.running.variables import secrets
from crossrig.workspace import Workspace


class Attempt(NamedTuple):
    exit: Exit
    seconds: float
    log: str | None
    changed: str | None
    """A file that it may have read, and that changed between keying and its end."""


class Execution:
    def __init__(
        self,
        workspace: Workspace,
        site: Site,
        placement: Placement,
        store: Store,
        events: Events,
        machine: MachineLocks,
        cpus: int,
        outside: Mapping[str, str],
    ) -> None:
        self._workspace = workspace
        self._site = site
        self._placement = placement
        self._store = store
        self._events = events
        self._cpus = cpus
        self._outside = outside
        self._machine = machine
        self.stored_any = False

    @contextmanager
    def resources(self, step: Step) -> Iterator[None]:
        with ExitStack() as held:
            for name in sorted(set(step.task.exclusive)):
                waiting = f'{step.task.label} waits for "{name}", which another run holds.'
                held.enter_context(self._machine.resource(name, partial(self._events.note, waiting)))
            yield

    def request(self, step: Step, readable: Sequence[Step], **changes: Any) -> tuple[Executor, Request]:
        """Its executor and folders are then ready."""
        executor = self._placement.prepared(step.task, _environment(step))
        request = make_request(step, _environment(step), readable, self._cpus, self._outside)
        for folder in (self._site.root / step.task.folder, *map(self._site.locate, request.folders.values())):
            folder.mkdir(parents=True, exist_ok=True)
        return executor, msgspec.structs.replace(request, **changes)

    def attempt(self, step: Step, readable: Sequence[Step], *, detail: str = "", **changes: Any) -> Attempt:
        """Run the command once. The outputs of `readable` are in place."""
        task = step.task
        if not task.run:
            return Attempt(Exit(0), 0.0, None, self._changed(step, readable, {}))
        executor, request = self.request(step, readable, **changes)
        see = self._workspace.index.see
        before = {path: see(path) for dep in readable for path in dep.outputs}
        self._events.emit(Started(task.label, detail or task.description))
        began = time.monotonic()
        with closing(Log(self._site.root, task.label, self._events, secrets(task, self._outside))) as log:
            exit_ = executor.execute(request, log.write)
        seconds = time.monotonic() - began
        if exit_.problem is None and CHECKPOINT in request.folders:
            remove(self._site.locate(request.folders[CHECKPOINT]))
        return Attempt(exit_, seconds, log.path, self._changed(step, readable, before))

    def execute(self, step: Step, readable: Sequence[Step]) -> tuple[Outcome, Outputs]:
        files = OutputFiles(self._workspace.index, step.task)
        self._placement.prepared(step.task, _environment(step))  # If this fails, the old outputs stay.
        files.remove()
        attempt = self.attempt(step, readable)
        problem, outputs = attempt.exit.problem, {}
        if problem is None:
            outputs = files.scan()
            problem = _fault_in(files, outputs)
        if problem is None and step.task.cache:
            self._keep(step, attempt, outputs)
        outcome = step.conclude(
            "failed" if problem else "ran",
            problem,
            exit_code=attempt.exit.code,
            seconds=attempt.seconds,
            log=attempt.log,
        )
        return outcome, outputs

    def _changed(self, step: Step, readable: Sequence[Step], outputs: Mapping[str, Seen | None]) -> str | None:
        """Stamps are compared as well as contents, so an edit that was then reverted shows too."""
        for reader in (step, *(dep for dep in readable if dep.transparent)):
            now = self._workspace.sources.inputs(reader.task).files
            if now != reader.inputs:
                return min(path for path in now | reader.inputs if now.get(path) != reader.inputs.get(path))
        index = self._workspace.index
        for files in (outputs, step.watched, *(dep.linked for dep in readable)):
            if changed := next((path for path, seen in files.items() if index.see(path) != seen), None):
                return changed
        differences = (OutputFiles(index, dep.task).difference(dep.outputs) for dep in readable if dep.outputs)
        return next(filter(None, differences), None)

    def _keep(self, step: Step, attempt: Attempt, outputs: Outputs) -> None:
        label, prefix = step.task.label, self._workspace.index.prefix
        if attempt.changed:
            self._events.warn(
                f"{attempt.changed} changed while {label} ran, so its result is not cached. "
                "If a task writes that file, declare it as an output or have git ignore it."
            )
            return
        sources = {digest: prefix + path for path, state in outputs.items() if (digest := blob_of(state))}
        log = hash_file(prefix + attempt.log) if attempt.log else None
        if log:
            sources[log] = f"{prefix}{attempt.log}"
        entry = Entry(step.key, label, outputs, log, attempt.seconds)
        try:
            self._store.add(entry, sources, self._site.cancel)
        except OSError as error:
            self._events.warn(f"The result of {label} could not be cached: {error.strerror}.")
        else:
            step.entry, self.stored_any = entry, True


def _environment(step: Step) -> Environment:
    if step.environment is None:
        raise CrossrigError("it has not been prepared")
    return step.environment


def _fault_in(files: OutputFiles, outputs: Outputs) -> str | None:
    if unwritten := files.unwritten(outputs):
        return "did not write its output " + ", ".join(f'"{text}"' for text in unwritten)
    try:
        msgspec.json.encode(outputs)
    except UnicodeEncodeError as error:
        return f"wrote an output whose name is not UTF-8: {error.object!a}"
    return None
