"""Devices: what a task asks for, and what a probe finds."""

import msgspec


class Resources(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a container is given, besides its CPU share."""

    memory: int | None = None
    """A limit, in bytes."""
    gpus: tuple[str, ...] = ()
    """NVIDIA GPUs by index or UUID, or `all`."""
    device_files: tuple[str, ...] = ()
    """Paths under /dev."""
    perf_events: bool = False
    """Whether it may use the kernel's interface for profilers."""

    def over(self, other: "Resources") -> "Resources":
        """These, with `other`'s for whatever they leave out."""
        files = tuple(dict.fromkeys(self.device_files + other.device_files))
        return Resources(
            self.memory or other.memory, self.gpus or other.gpus, files, self.perf_events or other.perf_events
        )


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
    """Its results are never published, and never fail a change."""

    @property
    def names(self) -> set[str]:
        return {self.name, self.part_of or self.name}


class Device(msgspec.Struct, frozen=True):
    """The machine, phone or emulator that a target's tasks would run on."""

    name: str
    description: str
    fingerprint: str
    """Keyed for tasks that run on it, so that a pass here never counts for unlike hardware."""
    emulated: bool = False
    """Results then say that their times mean nothing for real hardware."""
    resources: Resources = Resources()
    """For the containers of the tasks that run on it, such as its GPU or its device files."""
    software: bool = False
    """It is `emulated` by a driver that runs on the CPU, and not by an emulator."""
    variables: tuple[tuple[str, str], ...] = ()
    """For the tasks that run on it. They are not keyed, so the fingerprint covers what matters in them."""
    tools: tuple[str, ...] = ()
    """More `tools` for those tasks, such as its emulator."""
    exclusive: tuple[str, ...] = ()
    """Names that its tasks hold while they run, so that they take turns."""
    on_host: bool = False
    """Its tasks stay on this machine, with its network, under every executor, as adb needs."""
    stable: bool = False
    """It is the same until the machine restarts or a variable changes, so unchanged tasks need no new probe."""
    portable_fingerprint: str = ""
    """If `fingerprint` holds this machine's CPU, the same without it. Keyed for builds with `portable: true`."""


class Absent(msgspec.Struct, frozen=True):
    """A device, tool or executor is not there. The tasks that need it are skipped."""

    reason: str
    """Shown beside each, as in "needs a phone, and adb sees none"."""
