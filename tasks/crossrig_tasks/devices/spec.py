"""`devices` in `registry.yaml`. docs/reference/registry-yaml.md has each key."""

import functools
from typing import TYPE_CHECKING, Annotated, NamedTuple

import msgspec

from crossrig.api import Count, DeviceEntry, Duration, Name, Section, Task, Text, matching, require_types
from crossrig_tasks.id_field import Id

if TYPE_CHECKING:
    from crossrig_tasks.program_api.transport.route import Transport

ANY_PHONE = "any"
"""For `DeviceSpec.adb`: whichever phone is attached."""
IREE_TOOLS = "iree tools"
"""The need of a module that the user's own build of IREE's tools runs."""
NATIVE_CODE = "native code"
"""The need of a task that runs what the user's own build has made."""
EMULATED_CPU = "a CPU, which may be emulated"
"""The need of a task that can run under qemu on a machine of another architecture."""
EMULATOR_PREFIXES = ("qemu-", "emulator-")

_Address = Annotated[str, matching(r"[^\s-]\S*", 'one word that does not start with "-"')]
_Cores = Annotated[
    str, matching(r"big|little|\d{1,3}(-\d{1,3})?(,\d{1,3}(-\d{1,3})?)*", '"big", "little" or a list such as "4-7"')
]


class Expected(msgspec.Struct, frozen=True, omit_defaults=True):
    """What tells a device from whatever else may stand in its place."""

    cpu: Text | None = None
    features: tuple[Text, ...] = ()
    cpus: Count | None = None
    gpu: Text | None = None
    phone: Text | None = None


class DeviceSpec(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A device, with the keys that `devices` in `registry.yaml` takes."""

    targets: tuple[Name, ...]
    id: Id | None = None
    manual: bool = False
    experimental: bool = False
    part_of: Name | None = None
    expect: Expected | None = None
    target_cpu: Name | None = None
    adb: _Address | None = None
    ssh: _Address | None = None
    ssh_options: tuple[Text, ...] = ()
    emulator: tuple[Text, ...] = ()
    arch: Name | None = None
    gpu: Annotated[str, matching(r"\d+|(GPU|MIG)-[\w-]+", "a GPU's index or UUID")] | None = None
    gpu_architecture: Annotated[str, matching(r"sm_\d{2,3}", 'a CUDA architecture such as "sm_86"')] | None = None
    iree_tools: Text | None = None
    python: Annotated[str, matching(r"3\.(1[1-9]|[2-9]\d)", 'a version of Python, from "3.11" up')] | None = None
    cores: _Cores | None = None
    pin_frequencies: bool = False
    max_temperature: float = 40.0
    cooling_time: Duration = 300.0
    patience: Duration = 30.0
    folder: (
        Annotated[str, matching(r"[^~\n-][^\n]*", 'a path, absolute or from the home folder, with no "~"')] | None
    ) = None

    def __post_init__(self) -> None:
        require_types(self)
        if sum(map(bool, (self.adb, self.ssh, self.emulator))) > 1:
            raise ValueError('give at most one of "adb", "ssh" and "emulator".')
        for key in ("cores", "pin_frequencies", "folder"):
            if getattr(self, key) and not self.remote:
                raise ValueError(f'"{key}" is for a device that is reached by "adb" or "ssh".')
        if self.expect and self.emulator:
            raise ValueError('an emulator is what its command says, so it takes no "expect".')
        if self.expect and self.expect.phone and not self.adb:
            raise ValueError('"expect" names a phone, so the device needs "adb".')
        if self.target_cpu == "host":
            raise ValueError('"target_cpu" must name a CPU. Leave it out to compile for the one that is found.')
        for key in ("ssh_options", "python"):
            if getattr(self, key) and not self.ssh:
                raise ValueError(f'"{key}" needs "ssh".')

    @property
    def transport(self) -> "Transport":
        """How it is reached."""
        return "adb" if self.adb else "ssh" if self.ssh else "emulator" if self.emulator else "local"

    form = transport  # The first release's name.

    @property
    def is_qemu(self) -> bool:
        """Whether its emulator is qemu."""
        return any(command.rpartition("/")[2].startswith("qemu-") for command in self.emulator[:1])

    @property
    def remote(self) -> bool:
        """Whether it is another machine."""
        return bool(self.adb or self.ssh)


class DeviceRequest(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a task's entry tells the probe."""

    spec: DeviceSpec
    needs: tuple[str, ...] = ()
    """What the task needs of the device, in words that the target knows."""


class DeclaredDevice(NamedTuple):
    """One of a target's devices."""

    name: str
    spec: DeviceSpec
    variant: str
    """What it adds to a label. The target's first for each architecture adds nothing."""
    stand_in: bool
    """Whether it is an emulator, or a driver that runs on the CPU."""

    @property
    def id(self) -> str:
        """What its results are filed under."""
        return self.spec.id or self.name

    def entry(self, *needs: str, optional: bool = False) -> DeviceEntry:
        """For `Task.device`. `needs` reach the target's `examine` as `Probe.needs`."""
        return _entry(self.name, self.spec, needs, optional)


Declared = DeclaredDevice  # The first release's name.


def spec_of(entry: DeviceEntry) -> DeviceSpec:
    return msgspec.json.decode(entry.settings, type=DeviceRequest).spec


def with_needs(task: Task, *needs: str) -> Task:
    """The task, asking these of its device in place of what it did."""
    assert task.device
    settings = msgspec.json.encode(DeviceRequest(spec_of(task.device), needs)).decode()
    return msgspec.structs.replace(task, device=msgspec.structs.replace(task.device, settings=settings))


@functools.cache
def _entry(name: str, spec: DeviceSpec, needs: tuple[str, ...], optional: bool) -> DeviceEntry:
    settings = msgspec.json.encode(DeviceRequest(spec, needs)).decode()
    return DeviceEntry(name, settings, optional, spec.manual, spec.part_of, spec.experimental)


DEVICES_SECTION = Section("devices", dict[Name, DeviceSpec], {})
