"""The record that describes one task."""

from typing import Literal, get_args

import msgspec

from crossrig.config.origin import Origin
from crossrig.graph.labels import HOST, parse_label

Kind = Literal["build", "test", "artifact", "benchmark", "training"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ALL_CPUS = 1 << 30


class Resources(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a container is given, besides its CPU share."""

    memory: int | None = None
    gpus: tuple[str, ...] = ()
    """NVIDIA GPUs by index or UUID, or `all`."""
    device_files: tuple[str, ...] = ()

    def over(self, other: "Resources") -> "Resources":
        files = tuple(dict.fromkeys(self.device_files + other.device_files))
        return Resources(self.memory or other.memory, self.gpus or other.gpus, files)


class DeviceEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which of its target's devices a task needs. Whether that is there is found out only during a run."""

    name: str
    settings: str = ""
    """Left by the target for its own probe. The core neither reads nor keys it."""
    optional: bool = False
    """The task runs without it too, as one that compiles for the GPU if there is one."""
    manual: bool = False
    """Its tasks are selected only when it is named."""
    part_of: str | None = None
    """Another name that selects it, as one phone's name selects both its CPU and its GPU."""
    experimental: bool = False

    @property
    def names(self) -> set[str]:
        return {self.name, self.part_of or self.name}


class Task(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Fields that share a name with a key of `tasks.yaml` mean what docs/tasks.md says of that key."""

    label: str
    folder: str
    """Where it runs, relative to the root. Its inputs and outputs are relative to this."""
    kind: Kind = "build"
    description: str = ""
    run: str | tuple[str, ...] = ()
    image: str | None = None
    inputs: tuple[str, ...] | None = ()
    """None stands for the folder's files that git does not ignore."""
    more_inputs: tuple[str, ...] = ()
    """Patterns that count besides `inputs`."""
    guessed_inputs: bool = False
    """Its patterns say where inputs may be, so one that matches nothing is not reported."""
    source_folders: tuple[str, ...] = ()
    """Other folders, relative to the root, whose default inputs count too."""
    outputs: tuple[str, ...] = ()
    overwrite_tracked: bool = False
    deps: tuple[str, ...] = ()
    export: tuple[str, ...] = ()
    env: dict[str, str] = {}
    pass_env: tuple[str, ...] = ()
    unkeyed_env: tuple[str, ...] = ()
    secret_env: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    hints: dict[str, str] = {}
    """How to get each tool, by its name."""
    shard: tuple[int, int] | None = None
    """Which shard, from 0, of how many."""
    retries: int = 0
    timeout: float | None = None
    cpus: int = 1
    resources: Resources = Resources()
    exclusive: tuple[str, ...] = ()
    network: bool = False
    on_device: bool = False
    device: DeviceEntry | None = None
    """None for a target that has only one."""
    cache: bool = True
    manual: bool = False
    presets: tuple[str, ...] = ()
    scratch: bool = False
    checkpoint: bool = False
    caches: dict[str, str] = {}
    placement: Literal["any", "host"] = "any"
    """`host` keeps a task on this machine under every executor, as a download needs."""
    program: dict[str, str] = {}
    """A plugin's own Python files, from their path in $CROSSRIG_PROGRAM to where they are installed. They are keyed."""
    equivalent: str = ""
    """For `list --commands`: the shell command that its program amounts to, at the workspace's root."""
    uses: str | None = None
    details: str = ""
    """Left by a task type for its coordinator. The core neither reads nor keys it."""
    origin: Origin = Origin()

    @property
    def target(self) -> str:
        _, at, target = self.label.rpartition(":")[2].rpartition("@")
        return target if at else HOST

    @property
    def on_manual_device(self) -> bool:
        return self.device is not None and self.device.manual

    @property
    def spoken(self) -> str:
        """For an error at its origin. One line of `registry.yaml` may stand for tasks of many packages."""
        return f'task "{parse_label(self.label).name}"' if self.origin.names_one_package else self.label

    @property
    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", self.run) if isinstance(self.run, str) else self.run
