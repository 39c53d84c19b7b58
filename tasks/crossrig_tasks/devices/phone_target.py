"""What the targets that run on Android phones share: how native code is built for them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import msgspec

from crossrig.api import Absent, Device, DeviceEntry, PlanContext, Task
from crossrig_tasks.devices.ndk import find_ndk
from crossrig_tasks.devices.spec import NATIVE_CODE, spec_of, with_needs
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.devices.probing import Probe

GLIBC = "/usr/aarch64-linux-gnu/lib"
GLIBC_LOADER, GLIBC_CXX = f"file:{GLIBC}/ld-linux-aarch64.so.1", f"file:{GLIBC}/libstdc++.so.6"
_CROSS_COMPILER = "aarch64-linux-gnu-gcc"
_ANY_COMPILER = DeviceEntry("", "ndk, or else gcc")
_REBUILT = "native code that it can build again"
"""The need of a build system's test task, which uses GCC where the NDK's programs cannot run."""


class PhoneTarget(DeviceTarget, frozen=True, kw_only=True):
    """A target on Android phones. Native code is built by the NDK if there is one, and otherwise as static programs."""

    NDK: ClassVar[DeviceEntry] = DeviceEntry("", "ndk")
    """For the `device` of a task that needs the NDK. Like a device, it is looked for during a run, and is keyed."""
    PACKAGES: ClassVar[Mapping[str, str]] = {
        "adb": "adb",
        "cmake": "cmake",
        _CROSS_COMPILER: "g++-aarch64-linux-gnu",
    }
    """For `packages`: what every such target needs."""
    GLIBC_PACKAGES: ClassVar[Mapping[str, str]] = {
        GLIBC_LOADER: "libc6-arm64-cross",
        GLIBC_CXX: "libstdc++6-arm64-cross",
    }
    """For `packages`: what a back end with `loader=True` needs."""

    archs: Mapping[str, str] = msgspec.field(default_factory=lambda: {"aarch64": "aarch64"})

    def examine(self, probe: Probe) -> Absent | None:
        if not (probe.spec.emulator and {NATIVE_CODE, _REBUILT} & {*probe.needs} and isinstance(find_ndk(), Device)):
            return None
        if NATIVE_CODE in probe.needs:
            return Absent(
                "what the NDK builds needs Android itself. For static programs, set ANDROID_NDK_HOME to nothing"
            )
        probe.tools.append(_CROSS_COMPILER)
        return None

    def assign(self, task: Task, context: PlanContext) -> Iterator[Task]:
        for assigned in super().assign(task, context):
            rebuilds = task.uses in ("cmake", "make", "meson")
            if rebuilds and task.kind == "test" and (entry := assigned.device) and spec_of(entry).emulator:
                assigned = with_needs(assigned, _REBUILT)
            yield assigned

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(
            triple="aarch64-linux-gnu",
            environment_script=str(Path(__file__).parent / "android.sh"),
            toolchain_file=str(Path(__file__).parent / "android.cmake"),
            exclude_labels=NOT_ON_A_CPU,
        )

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        if task.on_device:
            return task
        return msgspec.structs.replace(task, on_device=True, device=msgspec.structs.replace(self.NDK, optional=True))

    def for_native_build(self, task: Task) -> Task:
        from crossrig_tasks.task_edits import extend_task

        return extend_task(task, on_device=True, device=_ANY_COMPILER)

    def find_device(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        if entry.settings not in (self.NDK.settings, _ANY_COMPILER.settings):
            return super().find_device(entry, root)
        if isinstance(found := find_ndk(), Device) or entry.settings == self.NDK.settings:
            return found
        return Device("gcc", "no NDK: static programs", "static", tools=(_CROSS_COMPILER,))
