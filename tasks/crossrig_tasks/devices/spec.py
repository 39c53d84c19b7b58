"""`devices` in `registry.yaml`. docs/devices.md has each key."""

from typing import Annotated, NamedTuple

import msgspec

from crossrig import DeviceEntry
from crossrig.config.fields import Duration, Name, Text, matching

ANY = "any"
IREE_TOOLS = "iree tools"
"""The need of a module that the user's own build of IREE's tools runs."""
NATIVE_CODE = "native code"
"""The need of a task that runs what the user's own build has made."""
STAND_IN_PREFIXES = ("qemu-", "emulator-")

_Address = Annotated[str, matching(r"[^\s-]\S*", 'one word that does not start with "-"')]
_Cores = Annotated[
    str, matching(r"big|little|\d{1,3}(-\d{1,3})?(,\d{1,3}(-\d{1,3})?)*", '"big", "little" or a list such as "4-7"')
]


class DeviceSpec(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    targets: tuple[Name, ...]
    adb: _Address | None = None
    ssh: _Address | None = None
    ssh_options: tuple[Text, ...] = ()
    emulator: tuple[Text, ...] = ()
    arch: Name | None = None
    gpu: Annotated[str, matching(r"\d+|GPU-[\w-]+", "a GPU's index or UUID")] | None = None
    gpu_architecture: Annotated[str, matching(r"sm_\d{2,3}", 'a CUDA architecture such as "sm_86"')] | None = None
    iree_tools: Text | None = None
    cores: _Cores | None = None
    pin_frequencies: bool = False
    max_temperature: float = 40.0
    cooling_time: Duration = 300.0
    patience: Duration = 30.0
    folder: (
        Annotated[str, matching(r"[^~\n-][^\n]*", 'a path, absolute or from the home folder, with no "~"')] | None
    ) = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.adb, self.ssh, self.emulator))) > 1:
            raise ValueError('give at most one of "adb", "ssh" and "emulator".')
        for key in ("cores", "pin_frequencies", "folder"):
            if getattr(self, key) and not self.remote:
                raise ValueError(f'"{key}" is for a device that is reached by "adb" or "ssh".')
        if self.ssh_options and not self.ssh:
            raise ValueError('"ssh_options" needs "ssh".')

    @property
    def form(self) -> str:
        return "adb" if self.adb else "ssh" if self.ssh else "emulator" if self.emulator else "local"

    @property
    def remote(self) -> bool:
        return bool(self.adb or self.ssh)


class Wanted(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a task's entry tells the probe."""

    spec: DeviceSpec
    needs: tuple[str, ...] = ()
    """What the task needs of the device, in words that the target knows."""


class Declared(NamedTuple):
    """One of a target's devices."""

    name: str
    spec: DeviceSpec
    variant: str
    """What it adds to a label. The target's first for each architecture adds nothing."""
    stand_in: bool

    def entry(self, *needs: str, optional: bool = False) -> DeviceEntry:
        return DeviceEntry(self.name, msgspec.json.encode(Wanted(self.spec, needs)).decode(), optional)
