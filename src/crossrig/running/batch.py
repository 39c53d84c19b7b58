"""What a coordinator is given: the selected measurements of its type, with all that they need prepared."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from crossrig import machine
from crossrig.environments.environment import Environment
from crossrig.errors import CrossrigError
from crossrig.executors.interface import Exit
from crossrig.plugins.records import Device, Target
from crossrig.running.events import Outcome, Quiet
from crossrig.running.execution import Attempt
from crossrig.running.step import Step

if TYPE_CHECKING:
    from crossrig.running.run import Run


class Batch:
    def __init__(self, run: "Run", steps: Sequence[Step]) -> None:
        self._run = run
        self.workspace = run.workspace
        self.events = run.events
        self.resume = run.options.resume
        self.temporary = run.options.temporary
        self.shards = run.selection.shards
        self.steps = steps
        """Those that already have an outcome were skipped, blocked or cancelled. The coordinator finishes the rest."""

    @property
    def environments(self) -> list[Environment]:
        """Those of the whole run, since what was measured may have been built in another."""
        return list(dict.fromkeys(step.environment for step in self._run.steps.values() if step.environment))

    def seconds(self, label: str) -> float | None:
        """How long a dependency took when it was executed, now or in the run that cached it."""
        step = self._run.steps[label]
        if not (step.outcome and step.outcome.succeeded):
            return None
        return step.entry.seconds if step.entry else step.outcome.seconds

    def device(self, step: Step) -> Device | None:
        """The step's device, even if the step was blocked. None if it is absent.

        One that proved unusable is still named, so that its failure replaces its last results.
        """
        found = self._run.admission.device(step.task)
        if isinstance(found, CrossrigError) and step.task.device:
            return Device(step.task.device.name, "unusable", "")
        return found if isinstance(found, Device) else None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the machine, so that no other task of any run is working, and lease the devices."""
        here = [step for step in self.steps if not step.outcome and not step.worker]
        with nullcontext() if self._spread else self._this_machine(), ExitStack() as held:
            for device, target in {step.device: step.task.target for step in here}.items():
                if device:
                    self._lease(held, self.workspace.targets[target], device)
            self.events.emit(Quiet(True))
            held.callback(self.events.emit, Quiet(False))
            yield

    def sample(self, step: Step, stdout: str, detail: str, paths: dict[str, str] | None = None) -> Attempt:
        """Run the step's command once, with its standard output in a file. Raises Cancelled on an interrupt.

        `paths` are variables that name more files for it to write. All are relative to the root.
        """
        try:
            with (
                self._this_machine() if self._spread and not step.worker else nullcontext(),
                self._run.reading(step) as deps,
            ):
                return self._run.execution.attempt(
                    step, deps, detail=detail, stdout=stdout, paths=paths or {}, cpus=machine.usable_cpus(), alone=True
                )
        except (CrossrigError, OSError) as error:
            return Attempt(Exit(None, str(error)), 0.0, None, None)

    def interact(self, step: Step, argv: Sequence[str], variables: Mapping[str, str]) -> Exit:
        """Run another command in the step's place, with the terminal. It holds no lock, as it may stay for hours."""
        with self._run.reading(step) as deps:
            executor, request = self._run.execution.request(step, deps, argv=tuple(argv))
        return executor.interact(msgspec.structs.replace(request, variables={**variables, **request.variables}))

    def finish(self, step: Step, outcome: Outcome) -> None:
        self._run.finish(step, outcome)

    @property
    def _spread(self) -> bool:
        """A worker holds its machine for each sample, and that may be this one. So must this run, then."""
        return any(step.worker for step in self.steps)

    def _this_machine(self) -> AbstractContextManager[None]:
        waiting = partial(self.events.note, "Waiting for other runs' tasks to end before measuring.")
        return self._run.machine.alone(waiting)

    def _lease(self, held: ExitStack, target: Target, device: Device) -> None:
        """A device that cannot be set up fails its own measurements. One that cannot be put back is warned of."""

        def give_back() -> None:
            try:
                lease.close()
            except CrossrigError as error:
                self.events.warn(str(error))

        lease = ExitStack()
        held.callback(give_back)
        try:
            lease.enter_context(target.lease(device))
        except CrossrigError as error:
            for step in self.steps:
                if step.device == device and not step.outcome:
                    self.finish(step, step.conclude("failed", str(error)))
