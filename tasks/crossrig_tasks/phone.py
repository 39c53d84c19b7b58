"""What the targets that run on Android phones share: how native code is built for them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from crossrig import Absent, Device, DeviceEntry, Task
from crossrig_tasks.platform import Platform

if TYPE_CHECKING:
    from crossrig_tasks.target_options import TargetOptions

CROSS_COMPILER = "aarch64-linux-gnu-gcc"
GLIBC = "/usr/aarch64-linux-gnu/lib"
GLIBC_LOADER, GLIBC_CXX = f"file:{GLIBC}/ld-linux-aarch64.so.1", f"file:{GLIBC}/libstdc++.so.6"
PACKAGES = {"adb": "adb", CROSS_COMPILER: "g++-aarch64-linux-gnu", "cmake": "cmake"}
NDK = DeviceEntry("", "ndk")
"""Not a device, but like one it is looked for during a run, is keyed, and keeps its tasks on this machine."""
_ANY_COMPILER = DeviceEntry("", "ndk, or else gcc")


class Phone(Platform, frozen=True, kw_only=True):
    archs: Mapping[str, str] = msgspec.field(default_factory=lambda: {"aarch64": "aarch64"})

    def native(self, arch: str) -> TargetOptions:
        from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions

        toolchain = Path(__file__).parent / "build/android.cmake"
        return TargetOptions(toolchain_file=str(toolchain), exclude_labels=NOT_ON_A_CPU)

    def for_native_build(self, task: Task) -> Task:
        from crossrig_tasks.wrapping import extend

        return extend(task, on_device=True, device=_ANY_COMPILER)

    def probe(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        from crossrig_tasks.devices.ndk import find_ndk

        if entry not in (NDK, _ANY_COMPILER):
            return super().probe(entry, root)
        if isinstance(found := find_ndk(), Device) or entry == NDK:
            return found
        return Device("gcc", "no NDK: static programs", "static", tools=(CROSS_COMPILER,))
