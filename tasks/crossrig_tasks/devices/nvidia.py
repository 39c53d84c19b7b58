"""Finding an NVIDIA GPU with nvidia-smi, on this machine or another."""

import os
import re
from typing import NamedTuple

from crossrig.api import Absent, Resources
from crossrig_tasks.devices.probing import Probe
from crossrig_tasks.program_api.transport.route import GPU_ARCHITECTURE, GPU_NAME, GPU_UUID, DeviceFault, Mismatch

_QUERY = "nvidia-smi --query-gpu=index,uuid,compute_cap,driver_version,name --format=csv,noheader"
_ROW = re.compile(r"^(\d+), (GPU-[\w-]+), (\d+)\.(\d), ([\w.]+), (.+)$", re.MULTILINE)
_NO_GPU = ("No devices were found", "couldn't communicate with the NVIDIA driver")
_NOT_INSTALLED = 127


class Gpu(NamedTuple):
    number: str
    uuid: str
    architecture: str
    driver: str
    name: str

    def __str__(self) -> str:
        return f"GPU {self.number}, {self.name} ({self.architecture})"


def claim_gpu(probe: Probe, architecture: str | None) -> Absent | None:
    """Choose the device's GPU, which must be of this architecture, and give it to the device's tasks alone."""
    gpus = _visible(probe)
    if isinstance(gpus, Absent):
        return gpus
    gpu = next((gpu for gpu in gpus if architecture in (None, gpu.architecture)), None)
    if gpu is None:
        raise Mismatch(f"{probe.route.name} must be an {architecture} GPU, but it is {' or '.join(map(str, gpus))}.")
    probe.description.append(f"{gpu.name}, {gpu.architecture}, driver {gpu.driver}")
    probe.route.facts |= {GPU_ARCHITECTURE: gpu.architecture, GPU_UUID: gpu.uuid, GPU_NAME: gpu.name}
    probe.route.variables["CUDA_VISIBLE_DEVICES"] = gpu.uuid
    probe.exclusive = [gpu.uuid]  # A box's other GPUs stay free.
    if probe.route.remote:
        probe.route.folder += f"/{gpu.uuid}"
    else:
        probe.resources = Resources(gpus=(gpu.uuid,))
    return None


def _visible(probe: Probe) -> list[Gpu] | Absent:
    status, text = probe.connection.ask(_QUERY)
    if status == _NOT_INSTALLED or any(sign in text for sign in _NO_GPU):
        why = "there is no nvidia-smi" if status == _NOT_INSTALLED else "nvidia-smi finds none"
        return Absent(f"needs an NVIDIA GPU, and {why}")
    gpus = [Gpu(number, uuid, f"sm_{major}{minor}", *rest) for number, uuid, major, minor, *rest in _ROW.findall(text)]
    if status or not gpus:
        raise DeviceFault(f"nvidia-smi failed for {probe.route.name}: {text.strip()}")
    # That variable is about this machine's GPUs.
    wanted = probe.spec.gpu or (None if probe.route.remote else os.environ.get("CUDA_VISIBLE_DEVICES"))
    if wanted is None:
        return gpus
    if wanted in ("", "-1"):
        return Absent("needs an NVIDIA GPU, and CUDA_VISIBLE_DEVICES hides them all")
    words = [word.strip() for word in wanted.split(",")]
    chosen = [
        gpu
        for word in words
        for gpu in gpus
        if word == gpu.number or (word.startswith("GPU-") and gpu.uuid.startswith(word))
    ]
    if not chosen:
        raise DeviceFault(
            f'{probe.route.name} should be the GPU "{wanted}", but there is only {"; ".join(map(str, gpus))}.'
        )
    return chosen
