"""The target `swiftshader`: Vulkan on the CPU, with the driver that Debian's Chromium ships."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossrig import Absent, PlanContext, Target, Task, hookimpl, machine
from crossrig_tasks.platform import Platform

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec
    from crossrig_tasks.target_options import TargetOptions

_MANIFEST = "/usr/lib/chromium/vk_swiftshader_icd.json"
_DRIVER = "file:/usr/lib/chromium/libvk_swiftshader.so"


class SwiftShader(Platform, frozen=True):
    def builtin(self) -> dict[str, DeviceSpec]:
        from crossrig_tasks.devices.spec import DeviceSpec

        return {"swiftshader": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        probe.description.append("Vulkan in software")
        probe.route.variables["VK_ICD_FILENAMES"] = _MANIFEST  # The loader then offers no other driver.
        probe.tools += self.packages
        return None

    def backends(self, device: Declared) -> list[Backend]:
        from crossrig_tasks.artifact.backend import Backend

        # It takes IREE's default Vulkan target, since `swiftshader` crashes the compiler.
        # Without im2col, one ResNet50 takes many minutes.
        flags = ("--iree-hal-target-device=vulkan", "--iree-global-opt-use-im2col-for-convs")
        return [Backend(flags=flags, driver="vulkan", narrow=True)]

    def native(self, arch: str) -> TargetOptions:
        from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions

        return TargetOptions(exclude_labels=tuple(label for label in NOT_ON_A_CPU if label != "driver=vulkan"))


PLATFORM = SwiftShader(
    name="swiftshader",
    description="Vulkan on the CPU",
    image="swiftshader",
    forms=(),
    archs={machine.architecture(): machine.architecture()},
    software=("swiftshader",),
    packages={
        _DRIVER: "chromium-common",
        f"file:/usr/lib/{machine.architecture()}-linux-gnu/libvulkan.so.1": "libvulkan1",
    },
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    return PLATFORM.tasks(context)
