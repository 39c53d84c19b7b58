"""Which GPU a phone has."""

import re

from crossrig_mali.generations import BIFROST, MIDGARD, generation_of, is_mali
from crossrig_tasks.api import Probe
from crossrig_tasks.program_api import GPU_NAME, DeviceFault, Mismatch

VALHALL = "valhall"
"""The need of a Vulkan module."""


def examine_phone(probe: Probe) -> None:
    device = probe.route.name
    found = re.search(r'"deviceName"\s*:\s*"([^"]+)"', probe.connection.ask("cmd gpu vkjson").text)
    if not found:
        raise DeviceFault(f"{device} does not name its GPU in `cmd gpu vkjson`, which needs Android 10.")
    gpu, generation = found[1], generation_of(found[1])
    if not is_mali(gpu):
        raise Mismatch(f"{device} must have a Mali GPU, but it has {gpu}.")
    if VALHALL in probe.needs and generation and generation.family in (MIDGARD, BIFROST):
        raise DeviceFault(f"The modules are for Valhall and later, but the {gpu} of {device} is {generation}.")
    probe.description.append(f"{gpu}, {generation or 'of unknown generation'}")
    probe.route.facts[GPU_NAME] = gpu
