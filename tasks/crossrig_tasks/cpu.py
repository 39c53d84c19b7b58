"""Targets whose device is this machine's own CPU."""

import hashlib

import msgspec

from crossrig import Absent, Device, Target, machine
from crossrig.graph.task import KINDS
from crossrig_tasks.target_options import TargetOptions

_NOT_ON_A_CPU = ("requires-gpu*", "driver=vulkan", "driver=cuda", "driver=hip", "driver=metal")


class Cpu(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    description: str
    architecture: str
    baseline: str
    """LLVM's name for the CPU to compile for on a machine of another architecture."""

    @property
    def native(self) -> bool:
        return self.architecture == machine.architecture()

    def target(self) -> Target:
        return Target(
            name=self.name,
            description=self.description,
            image="cpu",
            probe=self._probe,
            architecture=self.architecture,
            options=(TargetOptions(exclude_labels=_NOT_ON_A_CPU),),
            device_kinds=KINDS,  # The machine's own compiler builds for no other architecture.
        )

    def _probe(self) -> Device | Absent:
        if self.native:
            return local_device()
        return Absent(f"needs an {self.architecture} machine, and this one is {machine.architecture()}")


def local_device() -> Device:
    return Device("local", machine.description(), hashlib.sha256(repr(machine.processor()).encode()).hexdigest())
