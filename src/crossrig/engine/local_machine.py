"""What this machine has for a task: its device, its environment and its tools."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from crossrig import machine
from crossrig.engine.executor_pool import ExecutorPool
from crossrig.engine.once import Once
from crossrig.engine.records import Unresolved
from crossrig.engine.tools import ToolFinder, lies_in_workspace
from crossrig.engine.variables import all_variables
from crossrig.files.digests import hash_text
from crossrig.files.observer import Observer
from crossrig.model.device import Absent, Device, DeviceEntry, Resources
from crossrig.model.errors import CrossrigError, UsageError
from crossrig.model.execution import Setup
from crossrig.model.planning import Target
from crossrig.model.task import Task

GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg")
"""NVIDIA's own device file, and the one that WSL has instead."""

Probed = Device | Absent | CrossrigError


def local_device() -> Device:
    """This machine, as the device of the tasks that need no other."""
    return Device("local", machine.description(), hash_text(repr(machine.processor())))


_this_machine = functools.cache(local_device)


def cpu_of(setup: Setup) -> str | None:
    """None if that is not known: a cluster's workers agree in their CPU only where it is the task's device."""
    if setup.device and setup.device.portable_fingerprint:
        return setup.device.fingerprint
    return None if setup.worker else _this_machine().fingerprint


Resolver = Callable[[Setup], Setup | Absent]
"""Adds one thing to a setup. Raises CrossrigError for a thing that is there but unusable."""


class LocalMachine:
    def __init__(
        self,
        root: Path,
        targets: Mapping[str, Target],
        executors: ExecutorPool,
        tools: ToolFinder,
        environ: Mapping[str, str],
    ) -> None:
        self._root = root
        self._targets = targets
        self._executors = executors
        self._tools = tools
        self._environ = environ
        self._path = {"PATH": environ.get("PATH", os.defpath), "CROSSRIG_RUNNER_PYTHON": sys.executable}
        self._devices = Once[tuple[str, DeviceEntry | None], Probed]()
        self.tool_observers: dict[str, Observer] = {}
        """By label, what was looked at to find a task's tools."""

    def device(self, task: Task) -> Probed:
        return self._devices.get((task.target, task.device), lambda: self._probe(task))

    def resolve_device(self, setup: Setup) -> Setup | Absent:
        task, target = setup.task, self._targets.get(setup.task.target)
        if not (target or task.on_device) and task.resources == setup.resources:
            return setup
        device = self.device(task) if task.on_device else None
        if not isinstance(device, Device) and task.device and task.device.optional:
            device = None
        if isinstance(device, CrossrigError):
            raise device
        resources = task.resources.over(target.resources) if target else task.resources
        if absent := device if isinstance(device, Absent) else _missing_hardware(resources):
            return absent
        if not isinstance(device, Device):
            return replace(setup, resources=resources)
        return Setup(
            _with_device(task, device),
            device=device,
            resources=task.resources.over(device.resources).over(resources),
            variables=dict(device.variables),
        )

    def resolve_environment(self, setup: Setup) -> Setup:
        return replace(setup, environment=self._executors.environment(setup.task))

    def resolve_tools(self, setup: Setup) -> Setup | Absent:
        """For a task that runs on a worker, only those in the workspace."""
        task = setup.task
        if setup.environment and setup.environment.kind == "image":
            return setup  # An image's identity already covers the programs in it.
        if not task.tools:
            return setup
        observer = self.tool_observers[task.label] = Observer(self._tools.index)
        for name in filter(lies_in_workspace, task.tools) if setup.worker else task.tools:
            tool = self._tools.identify(name, task, self._path | all_variables(task, self._environ), observer)
            if isinstance(tool, Absent):
                return tool
            setup = replace(
                setup,
                tools={**setup.tools, name: tool.identity},
                tool_files={**setup.tool_files, **tool.files},
                variables={**setup.variables, **tool.variables},
            )
        return setup

    def _probe(self, task: Task) -> Probed:
        try:
            return self._targets[task.target].find(task.device, self._root)
        except CrossrigError as error:
            return error


def resolve_setup(task: Task, resolvers: Iterable[Resolver]) -> Setup | Unresolved:
    setup = Setup(task)
    for resolver in resolvers:
        try:
            found = resolver(setup)
        except UsageError:
            raise
        except (CrossrigError, OSError) as error:
            return Unresolved(setup, error)
        if isinstance(found, Absent):
            return Unresolved(setup, found)
        setup = found
    return setup


def _with_device(task: Task, device: Device) -> Task:
    return replace(
        task,
        tools=tuple(dict.fromkeys(task.tools + device.tools)),
        exclusive=tuple(dict.fromkeys(task.exclusive + device.exclusive)),
        placement="host" if device.on_host else task.placement,
        network=task.network or device.on_host,
    )


def _missing_hardware(resources: Resources) -> Absent | None:
    for path in resources.device_files:
        if not os.path.exists(path):
            return Absent(f"needs {path}, which this machine does not have")
    if resources.gpus and not any(map(os.path.exists, GPU_DRIVERS)):
        return Absent("needs an NVIDIA GPU, and this machine has no driver for one")
    return None
