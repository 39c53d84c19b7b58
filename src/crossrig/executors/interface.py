"""What every executor takes and gives."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import msgspec

from crossrig.cancel import Cancel
from crossrig.environments.environment import Environment
from crossrig.environments.pins import Pins
from crossrig.environments.recipes import Recipes
from crossrig.graph.task import Resources, Task

if TYPE_CHECKING:
    from crossrig.errors import CrossrigError
    from crossrig.plugins.records import Absent, Device
    from crossrig.running.step import Step

CONTAINER_ROOT = "/workspace"

Output = Callable[[bytes], None]
"""Takes what a command prints, as it prints it."""


class Folder(msgspec.Struct, frozen=True):
    """A folder that outlives the task, relative to the workspace's root or to the cache."""

    beneath: Literal["root", "cache"]
    path: str


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """One command. It can be serialised and holds no absolute path: the executor supplies the root."""

    label: str
    argv: tuple[str, ...]
    folder: str
    variables: dict[str, str]
    paths: dict[str, str]
    """More variables, whose values are relative to the root."""
    test: bool
    sandbox: bool
    """Whether the workspace that it sees holds only its inputs."""
    inputs: dict[str, str]
    """Each file that it may read, with its state: its own inputs, and its dependencies' outputs."""
    outputs: tuple[str, ...]
    program: dict[str, bytes]
    """Files to put in $CROSSRIG_PROGRAM."""
    folders: dict[str, Folder]
    """By the variable that tells the command where each is."""
    environment: Environment
    network: bool
    cpus: int
    resources: Resources
    timeout: float | None
    placement: Literal["any", "host"]
    stdout: str | None = None
    """A file, relative to the root, that takes standard output in place of the log."""
    alone: bool = False
    """It is a measurement, so a worker must do nothing else meanwhile."""


class Exit(msgspec.Struct, frozen=True):
    code: int | None
    """None if it never started, or did not end by itself."""
    problem: str | None = None
    """Why it failed, or None if it succeeded."""
    seconds: float | None = None
    """How long it ran, from an executor that may also have kept it waiting."""


class Site(msgspec.Struct, frozen=True):
    root: Path
    cache_folder: Path
    recipes: Recipes
    pins: Pins
    cancel: Cancel
    warn: Callable[[str], None]
    recorded: Mapping[str, Environment] = {}
    """By name, the environments of a run that is being reproduced."""
    sandbox: bool = False

    def locate(self, folder: Folder) -> Path:
        return (self.root if folder.beneath == "root" else self.cache_folder) / folder.path


Announce = Callable[[str], Output]
"""Says that slow set-up is starting, such as "building the venv", and gives a place for what it prints."""


class Executor(Protocol):
    """Threads call these at the same time. They raise CrossrigError for a failure, and Cancelled."""

    def unpinned(self, image: str) -> str | None:
        """Why this would not be a published image, and the remedy. It builds and pulls nothing."""

    def resolve(self, image: str | None, announce: Announce) -> Environment:
        """Identify an environment. Called once a run for each image, even if every task is then a hit."""

    def prepare(self, environment: Environment, announce: Announce) -> None:
        """Make it usable. Called once a run, before the first request in it."""

    def execute(self, request: Request, output: Output) -> Exit:
        """When this returns or raises, none of the command's processes is left."""

    def interact(self, request: Request) -> Exit:
        """Give the command this process's terminal. Ctrl-C is the command's to handle."""

    def close(self) -> None: ...


class Cluster(Executor, Protocol):
    """An executor whose tasks run on other machines. So it says what those offer, and shares out their CPUs."""

    seats: int
    """How many requests to give it at once."""

    def device(self, task: Task) -> "Device | Absent | CrossrigError": ...

    def furnish(self, step: "Step", outside: Mapping[str, str]) -> "Absent | None":
        """Fill in the step's worker, device, resources, environment, and the tools that are not in the workspace."""
