"""What a run and its workers say to each other. Dask may log these, so those that hold variables show nothing."""

from dataclasses import dataclass
from pathlib import Path

from crossrig.cache.entry import Outputs
from crossrig.environments.environment import Environment
from crossrig.environments.pins import Lock
from crossrig.executors.interface import Exit, Request
from crossrig.graph.task import Resources, Task
from crossrig.plugins.records import Device

TOPIC = "crossrig"
CPUS = "crossrig-cpus"
"""The Dask resource of which a worker has as many as it has threads."""
CHUNK = 8 << 20
SMALL = 1 << 16
"""Up to `CHUNK` of files this small travel inside a message."""


@dataclass(frozen=True, repr=False)
class Need:
    """What a task asks of a machine. Tasks that ask the same have the same `name`."""

    name: str
    task: Task
    recipes: dict[str, tuple[bytes, bool]]
    """Each file of its recipe and that one's parents, and whether it is executable."""
    lock: Lock


@dataclass(frozen=True)
class Finding:
    """A worker's answer to a need."""

    machine: Device
    device: Device | None
    resources: Resources
    environment: Environment | None
    tools: dict[str, str]

    @property
    def identity(self) -> str:
        """Workers that agree in this would give a task the same key."""
        environment = self.environment and (self.environment.kind, self.environment.identity, self.environment.platform)
        hardware = (self.device and self.device.fingerprint, bool(self.resources.gpus), self.resources.device_files)
        return repr((hardware, environment, self.tools))


@dataclass(frozen=True)
class Refusal:
    reason: str
    failed: bool = False
    """It is there but unusable, and not just absent."""
    wrong_device: bool = False


@dataclass(frozen=True, repr=False)
class Parcel:
    """One request, with what a worker needs to lay out a workspace for it."""

    session: str
    key: str
    need: Need
    identity: str
    request: Request
    root: Path
    """The run's, for links that name it."""
    files: Outputs
    blobs: dict[str, bytes]
    secrets: list[str]
    exclusive: tuple[str, ...]


@dataclass(frozen=True)
class Lacking:
    worker: str
    digests: set[str]


@dataclass(frozen=True, repr=False)
class Returned:
    worker: str
    exit: Exit
    files: Outputs
    blobs: dict[str, bytes]
    log: str | None
    """Its digest."""
