"""Whether a ready step can run on this machine, and under which key."""

import os
import sys
from collections.abc import Mapping

from crossrig.cancel import Cancel
from crossrig.graph.task import Resources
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
        self._devices: dict[str, Device | Absent] = {}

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
        task = step.task
        if task.on_device:
            device = self.device(task.target)
            if isinstance(device, Absent):
                return device
            step.device = device
        step.forwarded = forwarded_names(task, self._outside)
        step.resources = task.resources
        if step.device:
            step.resources = step.resources.over(step.device.resources)
        if target := self._workspace.targets.get(task.target):
            step.resources = step.resources.over(target.resources)
        if absent := _lacking(step.resources):
            return absent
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

    def device(self, target: str) -> Device | Absent:
        if target not in self._devices:
            self._devices[target] = self._workspace.targets[target].probe()
        return self._devices[target]


def _lacking(resources: Resources) -> Absent | None:
    for path in resources.device_files:
        if not os.path.exists(path):
            return Absent(f"needs {path}, which this machine does not have")
    if resources.gpus and not any(map(os.path.exists, GPU_DRIVERS)):
        return Absent("needs an NVIDIA GPU, and this machine has no driver for one")
    return None
