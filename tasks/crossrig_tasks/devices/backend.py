"""What a model is compiled to for some of a target's devices."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from crossrig.api import DeviceEntry

ON_THE_CPU = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu")
"""IREE's flags for compiling to a CPU."""


class Detection(NamedTuple):
    """A task that looks at a device, and writes the flags that compile for just that."""

    name: str
    description: str
    program: tuple[str, ...]
    """A Python module, and its arguments before `--output`."""
    device: DeviceEntry


class Backend(msgspec.Struct, frozen=True, kw_only=True):
    """What a model is compiled to, for some of a target's devices."""

    name: str = ""
    """For labels and folders. A target's usual one needs none."""
    flags: tuple[str, ...]
    processor: tuple[str, ...] | Detection = ()
    """The flags that choose the very CPU or GPU. A compile config that chooses one replaces them."""
    driver: str = "local-task"
    narrow: bool = False
    """It has no 64-bit integers."""
    needs: tuple[str, ...] = ()
    """For the target's `examine`."""
    wheel: str | None = None
    """The `uname -m` of IREE's wheel whose tools run it on a device that is not this machine."""
    loader: bool = False
    """Whether those tools need glibc beside them."""
    toolchains: Mapping[str, str] = {}
    """Classes that stand in for toolchains, by name, as `module:class`."""
    parameters: bool = True
    """Whether its modules can read their weights from a file."""
    id: str | None = None
    """For ids, in place of a name that is a device's and so may change."""

    def place(self, target: str) -> str:
        """As `ids` of a compile config spells it."""
        return f"{target}/{self.id or self.name}".removesuffix("/")
