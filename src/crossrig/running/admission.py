"""Whether a ready step can run on this machine, and under which key."""

import os
import sys
from collections.abc import Mapping

import msgspec

from crossrig.cancel import Cancel
from crossrig.errors import CrossrigError, UsageError, WrongDevice
from crossrig.graph.task import DeviceEntry, Resources, Task
from crossrig.plugins.records import Absent, Device
from crossrig.running.events import Events, Outcome
from crossrig.running.keys import Parts, key_parts
from crossrig.running.placement import Placement
from crossrig.running.step import Step
from crossrig.running.tools import Tools
from crossrig.running.variables import all_variables, forwarded_names
from crossrig.workspace import Workspace

GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg")
"""NVIDIA's own device file, and the one that WSL has instead."""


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
        self._path = {"PATH": outside.get("PATH", os.defpath), "CROSSRIG_RUNNER_PYTHON": sys.executable}
        self._tools = Tools(workspace, cancel)
        self._devices: dict[tuple[str, DeviceEntry | None], Device | Absent | CrossrigError] = {}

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

    def examine(self, step: Step) -> Parts | Absent:
        """Fill in the step's device, environment and inputs, and return what its key is made of."""
        if absent := self._find_device(step):
            return absent
        task = step.task
        step.forwarded = forwarded_names(task, self._outside)
        target = self._workspace.targets.get(task.target)
        step.resources = task.resources.over(target.resources) if target else task.resources
        if absent := _lacking(step.resources):
            return absent
        if step.device:
            step.resources = task.resources.over(step.device.resources).over(step.resources)
        step.environment = environment = self._placement.environment(task)

        tools, index = {}, self._workspace.index
        step.watched = {path: index.see(path) for path in task.program.values()}
        # An image's identity already covers the programs in it.
        for tool in task.tools if environment.kind != "image" else ():
            found = self._tools.identify(tool, task, self._path | all_variables(task, self._outside))
            if isinstance(found, Absent):
                return found
            tools[tool] = found.identity
            step.watched |= found.files
            step.found |= found.variables

        step.inputs = self._workspace.sources.inputs(task)
        for warning in step.inputs.warnings:
            self._events.warn(warning)
        return key_parts(step, environment, tools, self._steps, self._outside)

    def device(self, task: Task) -> Device | Absent | CrossrigError:
        asked = (task.target, task.device)
        if asked not in self._devices:
            try:
                self._devices[asked] = self._workspace.targets[task.target].find(task.device, self._workspace.root)
            except CrossrigError as error:
                self._devices[asked] = error
        return self._devices[asked]

    def refuse_wrong_devices(self) -> None:
        """Before anything is compiled for them."""
        for step in self._steps.values():
            if step.task.on_manual_device and isinstance(found := self.device(step.task), WrongDevice):
                raise UsageError(str(found))

    def _find_device(self, step: Step) -> Absent | None:
        task = step.task
        if not task.on_device:
            return None
        device = self.device(task)
        if not isinstance(device, Device):
            if task.device and task.device.optional:
                return None
            if isinstance(device, Absent):
                return device
            raise device
        step.device = device
        step.found |= dict(device.variables)
        step.task = msgspec.structs.replace(
            task,
            tools=tuple(dict.fromkeys(task.tools + device.tools)),
            exclusive=tuple(dict.fromkeys(task.exclusive + device.exclusive)),
            placement="host" if device.on_host else task.placement,
            network=task.network or device.on_host,
        )
        return None


def _lacking(resources: Resources) -> Absent | None:
    for path in resources.device_files:
        if not os.path.exists(path):
            return Absent(f"needs {path}, which this machine does not have")
    if resources.gpus and not any(map(os.path.exists, GPU_DRIVERS)):
        return Absent("needs an NVIDIA GPU, and this machine has no driver for one")
    return None
