"""Executing one step, again if it is a test that may be retried."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

import msgspec

from crossrig.cache.entry import Outputs
from crossrig.cache.outputs import OutputFiles
from crossrig.environments.environment import Environment
from crossrig.errors import CrossrigError
from crossrig.executors.interface import Executor, Exit, Request, Site
from crossrig.files.inputs import digest_of
from crossrig.files.stamps import Seen
from crossrig.locks import MachineLocks
from crossrig.protocol.training import Progress
from crossrig.protocol.trial import Trial
from crossrig.running.events import Events, Outcome, Started
from crossrig.running.keeping import Keeper
from crossrig.running.log import Log
from crossrig.running.placement import Placement
from crossrig.running.requests import make_request, ready_folders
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
        keeper: Keeper,
        events: Events,
        machine: MachineLocks,
        cpus: int,
        outside: Mapping[str, str],
    ) -> None:
        self._workspace = workspace
        self._site = site
        self._placement = placement
        self._keeper = keeper
        self._events = events
        self._cpus = cpus
        self._outside = outside
        self._machine = machine

    @contextmanager
    def resources(self, step: Step) -> Iterator[None]:
        with ExitStack() as held:
            for name in () if step.worker else sorted(set(step.task.exclusive)):
                waiting = f'{step.task.label} waits for "{name}", which another run holds.'
                held.enter_context(self._machine.resource(name, partial(self._events.note, waiting)))
            yield

    def request(self, step: Step, readable: Sequence[Step], **changes: Any) -> tuple[Executor, Request]:
        """Its executor and folders are then ready."""
        executor = self._placement.prepared(step.task, _environment(step))
        request = make_request(
            step, _environment(step), readable, self._cpus, self._outside, self._workspace.index.prefix
        )
        ready_folders(self._site, step, request)
        return executor, msgspec.structs.replace(request, **changes)

    def attempt(
        self, step: Step, readable: Sequence[Step], *, detail: str = "", again: bool = False, **changes: Any
    ) -> Attempt:
        """Run the command once. The outputs of `readable` are in place."""
        task = step.task
        if not task.run:
            return Attempt(Exit(0), 0.0, None, self._changed(step, readable, {}))
        executor, request = self.request(step, readable, **changes)
        see, hidden = self._workspace.index.see, secrets(task, self._outside)
        before = {path: see(path) for dep in readable for path in dep.outputs}
        self._events.emit(Started(task.label, detail or task.description))
        began = time.monotonic()
        with closing(Log(self._site.root, task.label, self._events, hidden, append=again)) as log:
            if again:
                log.write(f"--- {detail} ---\n".encode())
            exit_ = executor.interact(request) if step.interactive else executor.execute(request, log.write)
        seconds = exit_.seconds or time.monotonic() - began
        self._site.cancel.check()
        if hidden and request.stdout and hidden.are_in(str(printout := self._site.root / request.stdout)):
            printout.write_bytes(hidden.mask_bytes(printout.read_bytes()))
        return Attempt(exit_, seconds, log.path, self._changed(step, readable, before))

    def execute(self, step: Step, readable: Sequence[Step]) -> tuple[Outcome, Outputs]:
        task, hidden = step.task, secrets(step.task, self._outside)
        files = OutputFiles(self._workspace.index, task)
        self._placement.prepared(task, _environment(step))  # If this fails, the old outputs stay.
        trial = Trial(self._site.root, task, self._events, hidden) if task.kind == "test" and task.run else None
        progress = Progress(self._site.root, task, step.key, self._events, hidden)
        progress.begin()
        most, seconds = 1 if step.interactive else task.retries + 1, 0.0
        for number in range(1, most + 1):
            files.remove()
            if trial:
                trial.begin()
            detail = f"attempt {number} of {most}" if number > 1 else ""
            try:
                attempt = self.attempt(step, readable, detail=detail, again=number > 1)
            except BaseException:
                if trial:
                    trial.begin()  # What it wrote has not been masked.
                raise
            seconds += attempt.seconds
            breach = trial.judge(exited_well=attempt.exit.problem is None) if trial else None
            problem = ": ".join(filter(None, [attempt.exit.problem, breach])) or None
            outputs = {} if problem else files.scan()
            problem = problem or _fault_in(files, outputs)
            if not problem:
                break
        flaky = not problem and number > 1
        if number > 1:
            problem = problem and f"{problem}, in the last of {number} attempts"
        outcome = step.conclude(
            "failed" if problem else "ran",
            f"passed at attempt {number} of {most}" if flaky else problem and hidden.mask(problem),
            exit_code=attempt.exit.code,
            seconds=seconds,
            log=attempt.log,
            flaky=flaky,
            tests=trial.counts if trial else None,
            report=trial.report if trial else None,
            metrics=progress.take_metrics(),
        )
        # A flaky pass is not stored, or the flake would never be seen again.
        if not problem and not flaky and task.cache and not step.interactive:
            self._keeper.keep(step, outcome, outputs, attempt.changed, hidden)
        if not problem:
            progress.finish()
        return outcome, outputs

    def _changed(self, step: Step, readable: Sequence[Step], outputs: Mapping[str, Seen | None]) -> str | None:
        """Stamps are compared as well as contents, so an edit that was then reverted shows too."""
        for reader in (step, *(dep for dep in readable if dep.transparent)):
            before, now = reader.inputs.files, self._workspace.sources.files(reader.task)
            if now != before:
                return min(path for path in now | before if now.get(path) != before.get(path))
            if digest_of(now) != reader.inputs.digest:
                return f"An input of {reader.task.label}"
        index = self._workspace.index
        for files in (outputs, step.watched, *(dep.linked for dep in readable)):
            if changed := next((path for path, seen in files.items() if index.see(path) != seen), None):
                return changed
        differences = (OutputFiles(index, dep.task).difference(dep.outputs) for dep in readable if dep.outputs)
        return next(filter(None, differences), None)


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
