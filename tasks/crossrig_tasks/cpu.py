"""Targets whose device is this machine's own CPU."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from crossrig import Absent, Device, Target, machine
from crossrig.graph.task import KINDS

_IDENTIFYING = ("model name", "flags", "CPU implementer", "CPU part", "Features")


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
            image="base",
            probe=self._probe,
            architecture=self.architecture,
            device_kinds=KINDS,  # The machine's own compiler builds for no other architecture.
        )

    def _probe(self) -> Device | Absent:
        if self.native:
            return local_device()
        return Absent(f"needs an {self.architecture} machine, and this one is {machine.architecture()}")


def local_device() -> Device:
    if sys.platform == "darwin":
        facts = [("model name", subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True))]
    else:
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        facts = sorted({(name.strip(), value) for name, _, value in lines if name.strip() in _IDENTIFYING})
    model = dict(facts).get("model name", machine.architecture()).strip()
    fingerprint = hashlib.sha256(repr(facts).encode()).hexdigest()
    return Device("local", f"{model}, {machine.usable_cpus()} of {os.cpu_count()} CPUs", fingerprint)
