"""What a coordinator is given: measurements, with all that they need prepared."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

from msgspec.structs import replace

from crossrig import machine
from crossrig.engine.execute import execute, run_once, sole_writer
from crossrig.engine.pipeline import Pipeline
from crossrig.engine.records import Action, TaskResult
from crossrig.engine.requests import after_prelude, prepare_request
from crossrig.engine.resolve import find_device
from crossrig.engine.scratch import discard_scratch
from crossrig.engine.variables import forwarded_names
from crossrig.graph.workspace import Workspace
from crossrig.model.device import Device
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError
from crossrig.model.events import EventBus, Outcome, Quiet, Status
from crossrig.model.execution import Attempt, Exit, Setup
from crossrig.model.planning import Target
from crossrig.running.step import Step


class Batch:
    """Tasks that are ready to be run as often as you like, with all that they depend on built."""

    workspace: Workspace
    events: EventBus
    steps: Sequence[Step]
    """Those that already have an outcome were skipped, blocked or cancelled. Finish the rest."""
    resume: bool
    """Whether `--resume` was given."""
    temporary: bool
    """Whether the checkout will be removed."""
    shards: Mapping[str, tuple[int, int]]
    """For each task of a sharded run: which shard, from 0, and of how many."""

    def __init__(self, pipeline: Pipeline, labels: Iterable[str]) -> None:
        self._pipeline = pipeline
        self._context = context = pipeline.context
        self.workspace = context.workspace
        self.events = context.events
        self.steps = [self._step(label) for label in labels]
        self.resume = context.options.resume
        self.temporary = context.options.temporary
        self.shards = context.selection.shards

    @property
    def environments(self) -> list[Environment]:
        """Those of the whole run, since what was measured may have been built in another."""
        return self._pipeline.environments

    def seconds(self, label: str) -> float | None:
        """How long a dependency took when it was executed, now or in the run that cached it."""
        result = self._pipeline.results.get(label)
        return result.seconds if result and result.outcome.succeeded else None

    def device(self, step: Step) -> Device | None:
        """The step's device, even if the step was blocked. None if it is absent.

        One that proved unusable is still named, so that its failure replaces its last results.
        """
        found = find_device(self._context, step.task)
        if isinstance(found, CrossrigError) and step.task.device:
            return Device(step.task.device.name, "unusable", "")
        return found if isinstance(found, Device) else None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the machine, so that no other task of any run is working, and lease the devices."""
        here = [step for step in self.steps if not step.outcome and not step.worker]
        with nullcontext() if self._uses_workers else self._this_machine(), ExitStack() as held:
            for device, target in {step.device: step.task.target for step in here}.items():
                if device:
                    self._lease(held, self.workspace.targets[target], device)
            self.events.emit(Quiet(True))
            held.callback(self.events.emit, Quiet(False))
            yield

    def sample(self, step: Step, stdout: str, detail: str, paths: dict[str, str] | None = None) -> Attempt:
        """Run the step's command once, with its standard output in a file. Raises Cancelled on an interrupt.

        `detail` is shown beside its label meanwhile. `paths` are variables that name more files for it to write.
        All files are relative to the root.
        """
        changes: dict[str, Any] = {"stdout": stdout, "paths": paths or {}, "cpus": machine.usable_cpus(), "alone": True}
        try:
            action = self._action(step)
            with (
                self._this_machine() if self._uses_workers and not step.worker else nullcontext(),
                self._pipeline.reading(action.task) as dependencies,
            ):
                return run_once(self._context, action, dependencies, detail, **changes)
        except (CrossrigError, OSError) as error:
            return Attempt(Exit(None, str(error)), 0.0, None, None)

    def builder(self, step: Step) -> Callable[[str], Outcome]:
        """A function that executes the step's task from nothing, and caches no result. Get it before `alone`.

        Its argument is shown beside the label meanwhile. The step may be one that has run as another's dependency.
        """
        context, pipeline, label = self._context, self._pipeline, step.task.label
        if not (planned := pipeline.prepared.get(label) or pipeline.results[label].action):
            raise CrossrigError(f"{label} has not been prepared")
        context.executors.prepared(planned.task, planned.environment)

        def build(detail: str) -> Outcome:
            action = replace(planned, task=replace(step.task, updates_outputs=False, description=detail))
            try:
                with pipeline.reading(action.task) as dependencies, sole_writer(context, action):
                    discard_scratch(context.workspace.root, action, dependencies, sandbox=context.options.sandbox)
                    return execute(context, action, dependencies).outcome
            except (CrossrigError, OSError) as error:
                return step.conclude(Status.FAILED, str(error))

        return build

    def interact(self, step: Step, argv: Sequence[str], variables: Mapping[str, str]) -> Exit:
        """Run another command in the step's place, with the terminal. It holds no lock, as it may stay for hours."""
        action = self._action(step)
        with self._pipeline.reading(action.task) as dependencies:
            request = prepare_request(self._context, action, dependencies)
        executor = self._context.executors.prepared(action.task, action.environment)
        return executor.interact(
            replace(request, argv=after_prelude(action.task, argv), variables={**variables, **request.variables})
        )

    def finish(self, step: Step, outcome: Outcome) -> None:
        """Report how a step has ended. `Step.conclude` makes the outcome."""
        step.outcome, action = outcome, self._pipeline.prepared.get(step.task.label)
        self._pipeline.finish(TaskResult(outcome, action.setup if action else Setup(step.task), action))

    def _step(self, label: str) -> Step:
        result, action = self._pipeline.results.get(label), self._pipeline.prepared.get(label)
        setup = (result or self._pipeline.prepared[label]).setup
        return Step(
            setup.task,
            self._context.is_selected(setup.task),
            self._context.options.sandbox,
            self._context.is_interactive(setup.task),
            environment=setup.environment,
            device=setup.device,
            tools=dict(setup.tools),
            worker=setup.worker,
            resources=setup.resources,
            forwarded=forwarded_names(setup.task, self._context.environ),
            found=dict(setup.variables),
            key=action.key if action else "",
            outcome=result.outcome if result else None,
        )

    def _action(self, step: Step) -> Action:
        if step.task.label not in self._pipeline.prepared:
            raise CrossrigError("it has not been prepared")
        return replace(self._pipeline.prepared[step.task.label], task=step.task)

    @property
    def _uses_workers(self) -> bool:
        """A worker holds its machine for each sample, and that may be this one. So must this run, then."""
        return any(step.worker for step in self.steps)

    def _this_machine(self) -> AbstractContextManager[None]:
        waiting = partial(self.events.note, "Waiting for other runs' tasks to end before measuring.")
        return self._context.machine_locks.alone(waiting)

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
                    self.finish(step, step.conclude(Status.FAILED, str(error)))
