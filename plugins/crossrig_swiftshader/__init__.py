"""The target `swiftshader`: Vulkan on the CPU, with the driver that Debian's Chromium ships."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import Absent, PlanContext, Target, Task, hookimpl, machine
from crossrig_tasks.api import NOT_ON_A_CPU, Backend, DeclaredDevice, DeviceSpec, DeviceTarget, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.api import Probe


_MANIFEST = "/usr/lib/chromium/vk_swiftshader_icd.json"
_DRIVER = "file:/usr/lib/chromium/libvk_swiftshader.so"


class SwiftShader(DeviceTarget, frozen=True):
    def default_devices(self) -> dict[str, DeviceSpec]:
        return {"swiftshader": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        probe.description.append("Vulkan in software")
        probe.route.variables["VK_ICD_FILENAMES"] = _MANIFEST  # The loader then offers no other driver.
        probe.tools += self.packages
        return None

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        # It takes IREE's default Vulkan target, since `swiftshader` crashes the compiler.
        # Without im2col, one ResNet50 takes many minutes.
        flags = ("--iree-hal-target-device=vulkan", "--iree-global-opt-use-im2col-for-convs")
        return [Backend(flags=flags, driver="vulkan", narrow=True)]

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(exclude_labels=tuple(label for label in NOT_ON_A_CPU if label != "driver=vulkan"))

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        from crossrig_tasks.api import with_glslc

        return with_glslc(task, context, "1.3")


TARGET = SwiftShader(
    name="swiftshader",
    description="Vulkan on the CPU",
    image="swiftshader",
    transports=(),
    archs={machine.architecture(): machine.architecture()},
    software=("swiftshader",),
    packages={
        _DRIVER: "chromium-common",
        f"file:/usr/lib/{machine.architecture()}-linux-gnu/libvulkan.so.1": "libvulkan1",
    },
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
