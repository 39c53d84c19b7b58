"""Whether a ready step can run, and under which key."""

from collections.abc import Callable, Mapping
from functools import partial

from crossrig import machine
from crossrig.cancel import Cancel
from crossrig.errors import UsageError, WrongDevice
from crossrig.executors.interface import Cluster
from crossrig.graph.task import Task
from crossrig.plugins.records import Absent, Device
from crossrig.remote.handover import asked_by, read_handover
from crossrig.running.events import Events, Outcome
from crossrig.running.keys import Parts, hash_parts, key_parts
from crossrig.running.placement import Placement
from crossrig.running.step import Step
from crossrig.running.surroundings import Probed, Surroundings
from crossrig.running.tools import Tools, is_built_for, lies_in_workspace
from crossrig.running.variables import forwarded_names
from crossrig.workspace import Workspace


class Admission:
    def __init__(
        self,
        workspace: Workspace,
        steps: Mapping[str, Step],
        placement: Placement,
        events: Events,
        cancel: Cancel,
        outside: Mapping[str, str],
    ) -> None:
        self._workspace = workspace
        self._steps = steps
        self._placement = placement
        self._events = events
        self._outside = outside
        tools = Tools(workspace.index, workspace.targets, cancel, partial(is_built_for, workspace))
        self._here = Surroundings(workspace.root, workspace.targets, placement, tools, outside)
        self._producers = read_handover(workspace.state)

    def held_up(self, step: Step) -> Outcome | None:
        """The step's outcome, if a dependency decides it. A failure counts for more than a skip."""
        outcomes = [outcome for label in step.task.deps if (outcome := self._steps[label].outcome)]
        for outcome in outcomes:
            if outcome.status in ("failed", "blocked"):
                cause = outcome.cause or outcome.label
                return step.conclude("blocked", f"{cause} failed", cause=cause)
        for outcome in outcomes:
            if outcome.status == "skipped":
                return step.conclude("skipped", outcome.reason, cause=outcome.cause or outcome.label)
        return None

    def examine(self, step: Step, is_cached: Callable[[Step, str], object]) -> Parts | Absent:
        """Fill in the step's device, environment and inputs, and return what its key is made of."""
        step.forwarded = forwarded_names(step.task, self._outside)
        step.watched = {path: self._workspace.index.see(path) for path in step.task.program.values()}
        step.tools, step.handed_over = {}, False
        if cluster := self._cluster_for(step.task):
            own = [tool for tool in step.task.tools if lies_in_workspace(tool)]
            absent = cluster.furnish(step, self._outside) or self._here.identify(step, own)
        elif not (absent := self._here.seat(step)):
            if self._producers and (parts := self._as_handed_over(step, is_cached)):
                return parts
            absent = self._here.equip(step)
        return absent or self._parts(step)

    def device(self, task: Task) -> Probed:
        cluster = self._cluster_for(task)
        return cluster.device(task) if cluster else self._here.device(task)

    def refuse_wrong_devices(self) -> None:
        """Before anything is compiled for them."""
        for step in self._steps.values():
            if step.task.on_manual_device and isinstance(found := self.device(step.task), WrongDevice):
                raise UsageError(str(found))

    def _cluster_for(self, task: Task) -> Cluster | None:
        """A phone that is plugged in here is used from here."""
        if not task.run or task.placement == "host" or not (cluster := self._placement.cluster()):
            return None
        found = self._here.device(task) if task.on_device else None
        return None if isinstance(found, Device) and found.on_host else cluster

    def _as_handed_over(self, step: Step, is_cached: Callable[[Step, str], object]) -> Parts | None:
        producer = self._producers.get(step.task.label)
        if not producer or producer.asked != asked_by(step.task, self._workspace):
            return None
        if not producer.environment.platform.endswith(machine.architecture()):
            return None
        step.environment, step.tools = producer.environment, producer.tools
        if is_cached(step, hash_parts(parts := self._parts(step))):
            self._events.note(
                "Results from the imported bundle stand, as made with its producer's environments and tools. "
                "To use your own, delete .crossrig/handover.json."
            )
            step.handed_over = True
            return parts
        step.environment, step.tools = None, {}
        return None

    def _parts(self, step: Step) -> Parts:
        step.inputs = self._workspace.sources.inputs(step.task)
        for warning in step.inputs.warnings:
            self._events.warn(warning)
        return key_parts(step, self._steps, self._outside)
