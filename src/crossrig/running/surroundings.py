"""What this machine offers a task: its device, its environment and its tools."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from crossrig import machine
from crossrig.errors import CrossrigError
from crossrig.files.index import hash_text
from crossrig.graph.task import DeviceEntry, Resources, Task
from crossrig.plugins.records import Absent, Device, Target
from crossrig.running.placement import Placement
from crossrig.running.step import Step
from crossrig.running.tools import Tools
from crossrig.running.variables import all_variables

GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg")
"""NVIDIA's own device file, and the one that WSL has instead."""

Probed = Device | Absent | CrossrigError


def local_device() -> Device:
    return Device("local", machine.description(), hash_text(repr(machine.processor())))


class Surroundings:
    def __init__(
        self, root: Path, targets: Mapping[str, Target], placement: Placement, tools: Tools, outside: Mapping[str, str]
    ) -> None:
        self._root = root
        self._targets = targets
        self._placement = placement
        self._tools = tools
        self._outside = outside
        self._path = {"PATH": outside.get("PATH", os.defpath), "CROSSRIG_RUNNER_PYTHON": sys.executable}
        self._devices: dict[tuple[str, DeviceEntry | None], Probed] = {}

    def device(self, task: Task) -> Probed:
        asked = (task.target, task.device)
        if asked not in self._devices:
            try:
                self._devices[asked] = self._targets[task.target].find(task.device, self._root)
            except CrossrigError as error:
                self._devices[asked] = error
        return self._devices[asked]

    def seat(self, step: Step) -> Absent | None:
        """Fill in the step's device and resources."""
        if absent := self._find_device(step):
            return absent
        task, target = step.task, self._targets.get(step.task.target)
        step.resources = task.resources.over(target.resources) if target else task.resources
        if absent := _lacking(step.resources):
            return absent
        if step.device:
            step.resources = task.resources.over(step.device.resources).over(step.resources)
        return None

    def equip(self, step: Step) -> Absent | None:
        """Fill in its environment and tools."""
        step.environment = self._placement.environment(step.task)
        return self.identify(step, step.task.tools)

    def identify(self, step: Step, tools: Iterable[str]) -> Absent | None:
        # An image's identity already covers the programs in it.
        for tool in tools if step.environment and step.environment.kind != "image" else ():
            found = self._tools.identify(tool, step.task, self._path | all_variables(step.task, self._outside))
            if isinstance(found, Absent):
                return found
            step.tools[tool] = found.identity
            step.watched |= found.files
            step.found |= found.variables
        return None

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
