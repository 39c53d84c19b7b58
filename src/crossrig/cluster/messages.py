"""What a run and its workers say to each other. Dask may log these, so those that hold variables show nothing."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from crossrig.config.image_pins import Lock
from crossrig.model.content import Contents, Modes
from crossrig.model.device import Device, Resources
from crossrig.model.environment import Environment
from crossrig.model.execution import Exit, Request
from crossrig.model.task import Task

TOPIC = "crossrig"
CPUS = "crossrig-cpus"
"""The Dask resource of which a worker has as many as it has threads."""
CHUNK = 8 << 20
"""The most bytes of files in one message."""


class Update(StrEnum):
    """What a worker tells the run while it executes a request."""

    BEGAN = "began"
    PRINTED = "printed"
    WARNING = "warning"
    ENDED = "ended"
    DONE = "done"
    """The client's own: Dask has the answer."""


@dataclass(frozen=True, repr=False)
class Requirements:
    """What a task asks of a machine. Tasks that ask the same have the same `name`."""

    name: str
    task: Task
    recipes: dict[str, tuple[bytes, bool]]
    """Each file of its recipe and that one's parents, and whether it is executable."""
    lock: Lock


@dataclass(frozen=True)
class Capabilities:
    """What a worker has for some requirements."""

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
class Unsupported:
    """A worker cannot meet some requirements."""

    reason: str
    failed: bool = False
    """It is there but unusable, and not just absent."""
    wrong_device: bool = False


@dataclass(frozen=True, repr=False)
class ExecuteRequest:
    """One request, with what a worker needs to lay out a workspace for it."""

    session: str
    key: str
    requirements: Requirements
    identity: str
    request: Request
    root: Path
    """The run's, for links that name it."""
    files: Contents
    blobs: dict[str, bytes]
    secrets: list[str]
    exclusive: tuple[str, ...]
    lease: str | None
    """If its files may hold a secret: the key of a future that the run holds. They are kept until that is gone."""


@dataclass(frozen=True)
class MissingBlobs:
    """A worker needs these files before it can execute a request."""

    worker: str
    digests: set[str]


@dataclass(frozen=True, repr=False)
class ExecuteResponse:
    worker: str
    exit: Exit
    files: Contents
    modes: Modes
    blobs: dict[str, bytes]
    log: str | None
    """Its digest."""
