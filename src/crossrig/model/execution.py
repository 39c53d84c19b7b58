"""What every executor takes and gives."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import msgspec

from crossrig.model.cancel import Cancel
from crossrig.model.content import Contents, FileState
from crossrig.model.device import Absent, Device, Resources
from crossrig.model.environment import Environment, Pins, Recipes
from crossrig.model.errors import CrossrigError
from crossrig.model.task import Task

CONTAINER_ROOT = "/workspace"
"""Where a task in an image sees the workspace."""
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
    """Where it runs, relative to the root."""
    variables: dict[str, str]
    paths: dict[str, str]
    """More variables, whose values are relative to the root."""
    test: bool
    """Whether it needs the folders of Bazel's test protocol."""
    sandbox: bool
    """Whether the workspace that it sees holds only its inputs."""
    inputs: Contents
    """Each file that it may read, with its digest: its own inputs, and its dependencies' outputs."""
    outputs: tuple[str, ...]
    """Patterns, relative to `folder`."""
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
    """How a command ended."""

    code: int | None
    """None if it never started, or did not end by itself."""
    problem: str | None = None
    """Why it failed, or None if it succeeded."""
    seconds: float | None = None
    """How long it ran, from an executor that may also have kept it waiting."""


class Site(msgspec.Struct, frozen=True):
    """What an executor is told of the run that opens it."""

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
        """Where a request's folder is on this machine."""
        return (self.root if folder.beneath == "root" else self.cache_folder) / folder.path


Announce = Callable[[str], Output]
"""Says that slow set-up is starting, such as "building the venv", and gives a place for what it prints."""


class Executor(Protocol):
    """Runs commands somewhere. Threads call these at the same time. They raise CrossrigError and Cancelled."""

    def unpinned(self, image: str) -> str | None:
        """Why this would not be a published image, and the remedy. It builds and pulls nothing."""

    def resolve(self, image: str | None, announce: Announce) -> Environment:
        """Identify an environment. Called once a run for each image, even if every task is then a hit."""

    def prepare(self, environment: Environment, announce: Announce) -> None:
        """Make it usable. Called once a run, before the first request in it."""

    def execute(self, request: Request, output: Output) -> Exit:
        """Run the command. When this returns or raises, none of the command's processes is left."""

    def interact(self, request: Request) -> Exit:
        """Give the command this process's terminal. Ctrl-C is the command's to handle."""

    def close(self) -> None:
        """Called once, at the end of the run."""


class Setup(msgspec.Struct, frozen=True):
    """A task, with the device, the environment and the tools that a machine has found for it."""

    task: Task
    """With what its device adds, such as an emulator among its `tools`."""
    environment: Environment | None = None
    device: Device | None = None
    resources: Resources = Resources()
    tools: Mapping[str, str] = {}
    """The identity of each, which is keyed."""
    tool_files: Mapping[str, FileState | None] = {}
    """The files that those came from. If one changes while the task runs, its result is not cached."""
    variables: Mapping[str, str] = {}
    """They tell the task where its tools and its device are, and are not keyed."""
    worker: Device | None = None
    """The machine that it runs on, if that is a cluster's."""


class RemoteExecutor(Executor, Protocol):
    """An executor whose tasks run on other machines. So it says what those offer, and shares out their CPUs."""

    slots: int
    """How many requests to give it at once."""

    def device(self, task: Task) -> Device | Absent | CrossrigError:
        """The task's device, as the workers have it. An error stands for one that is there but unusable."""

    def assign_worker(self, task: Task, environ: Mapping[str, str]) -> Setup | Absent:
        """What a worker has for the task, but for the tools in the workspace. `environ` is the runner's variables."""


class Attempt(NamedTuple):
    """One run of a task's command."""

    exit: Exit
    seconds: float
    log: str | None
    """Relative to the root. None if it printed nothing."""
    changed: str | None
    """A file that it may have read, and that changed between keying and its end."""


class Cluster(Executor, Protocol):
    """The first release's form of `RemoteExecutor`."""

    seats: int
    """How many requests to give it at once."""

    def device(self, task: Task) -> Device | Absent | CrossrigError: ...

    def furnish(self, step: Any, outside: Mapping[str, str]) -> Absent | None:
        """Fill in a `Step`'s worker, device, resources, environment, and the tools that are not in the workspace."""
