"""Finding an NVIDIA GPU with nvidia-smi, on this machine or another."""

import os
import re
import shlex
import sys
from typing import NamedTuple

from crossrig.api import Absent, Resources
from crossrig_tasks.devices import cuda_driver
from crossrig_tasks.devices.probing import Probe
from crossrig_tasks.program_api.transport.route import GPU_ARCHITECTURE, GPU_NAME, GPU_UUID, DeviceFault, Mismatch

_QUERY = "nvidia-smi --query-gpu=index,uuid,compute_cap,driver_version,name --format=csv,noheader"
_ROW = re.compile(r"^(\d+), (GPU-[\w-]+), (\d+)\.(\d), ([\w.]+), (.+)$", re.MULTILINE)
_LISTED = re.compile(r"^(?:GPU \d+: .*|\s+MIG (\S+) +Device +\d+:) \(UUID: ([\w/-]+)\)", re.MULTILINE)
_IDENTIFIER = re.compile(r"\d|GPU-|MIG-")
_NO_GPU = ("No devices were found", "couldn't communicate with the NVIDIA driver")
_NOT_INSTALLED = 127


class Gpu(NamedTuple):
    """A whole GPU, or one MIG device of a GPU that is partitioned."""

    number: str
    uuid: str
    architecture: str
    driver: str
    name: str
    parent: str = ""
    """The UUID of a MIG device's GPU."""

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
    """The first is the one that CUDA would choose."""
    gpus = _installed(probe)
    if isinstance(gpus, Absent):
        return gpus
    if probe.spec.gpu:
        return _chosen(probe, gpus, probe.spec.gpu)
    if probe.route.remote:
        return gpus  # CUDA's variables are about this machine's GPUs.
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES")
    if wanted is not None and not _IDENTIFIER.match(wanted.strip()):
        return Absent("needs an NVIDIA GPU, and CUDA_VISIBLE_DEVICES hides them all")
    # nvidia-smi goes by the PCI bus. CUDA puts the fastest first, by a rule that only its driver knows.
    if len({gpu.name for gpu in gpus}) > 1 and (shown := _shown_by_cuda(probe, gpus)):
        return shown
    return gpus if wanted is None else _chosen(probe, gpus, wanted)


def _installed(probe: Probe) -> list[Gpu] | Absent:
    status, text = probe.connection.ask(_QUERY)
    if status == _NOT_INSTALLED or any(sign in text for sign in _NO_GPU):
        why = "there is no nvidia-smi" if status == _NOT_INSTALLED else "nvidia-smi finds none"
        return Absent(f"needs an NVIDIA GPU, and {why}")
    gpus = [Gpu(number, uuid, f"sm_{major}{minor}", *rest) for number, uuid, major, minor, *rest in _ROW.findall(text)]
    if status or not gpus:
        raise DeviceFault(f"nvidia-smi failed for {probe.route.name}: {text.strip()}")
    # --query-gpu has no field for MIG devices. The list has each beneath its GPU.
    partitions: dict[str, list[tuple[str, str]]] = {}
    parent = ""
    for profile, uuid in _LISTED.findall(probe.connection.ask("nvidia-smi -L").text):
        if profile:
            partitions.setdefault(parent, []).append((profile, uuid))
        else:
            parent = uuid
    return [
        device
        for gpu in gpus
        for device in [
            gpu._replace(uuid=uuid, name=f"{gpu.name} MIG {profile}", parent=gpu.uuid)
            for profile, uuid in partitions.get(gpu.uuid, ())
        ]
        or [gpu]
    ]


def _shown_by_cuda(probe: Probe, gpus: list[Gpu]) -> list[Gpu]:
    status, text = probe.connection.ask(shlex.join([sys.executable, "-I", "-S", cuda_driver.__file__]))
    by_uuid = {gpu.uuid.partition("-")[2]: gpu for gpu in gpus}
    return [] if status else [by_uuid[line] for line in text.splitlines() if line in by_uuid]


def _chosen(probe: Probe, gpus: list[Gpu], wanted: str) -> list[Gpu]:
    """As in CUDA, the list ends at the first entry that does not name one device."""
    chosen: list[Gpu] = []
    for word in map(str.strip, wanted.split(",")):
        if not (named := _named(gpus, word)):
            break
        chosen += named
    if not chosen:
        raise DeviceFault(
            f'{probe.route.name} should be the GPU "{wanted}", but there is only {"; ".join(map(str, gpus))}.'
        )
    return chosen


def _named(gpus: list[Gpu], word: str) -> list[Gpu]:
    """A partitioned GPU stands for its MIG devices. A UUID may be cut short while it stays unique."""
    if word.isdecimal():
        return [gpu for gpu in gpus if int(gpu.number) == int(word)]
    if word.startswith("GPU-"):
        found = [gpu for gpu in gpus if (gpu.parent or gpu.uuid).startswith(word)]
        return found if len({gpu.number for gpu in found}) == 1 else []
    found = [gpu for gpu in gpus if word.startswith("MIG-") and gpu.uuid.startswith(word)]
    if not found and (older := re.fullmatch(r"MIG-(GPU-[\w-]+)/(\d+/\d+)", word)):
        # CUDA still takes this form, by GPU and instance, though nvidia-smi no longer lists it.
        found = [gpu for gpu in _named(gpus, older[1]) if gpu.parent][:1]
        return [gpu._replace(uuid=word, name=f"{gpu.name.rpartition(' ')[0]} {older[2]}") for gpu in found]
    return found if len(found) == 1 else []
