"""The target `riscv`: 64-bit and 32-bit RISC-V with vectors, under qemu or on a board."""

from __future__ import annotations

from pathlib import Path

from crossrig.api import PlanContext as PlanContext
from crossrig.api import Target, Task, hookimpl
from crossrig_tasks.api import (
    NOT_ON_A_CPU,
    ON_THE_CPU,
    Backend,
    DeclaredDevice,
    DeviceSpec,
    DeviceTarget,
    TargetOptions,
    extend_task,
)

_TARGETS = {"rv64": ("lp64d", "v"), "rv32": ("ilp32d", "zve32f")}
"""Each width's ABI, and its vector extension. Vectors may be as short as the 128 bits that any V core has."""
_GLIBC = "/usr/riscv64-linux-gnu/lib/libc.so.6"
_EMULATOR_IDS = {"rv64": "38ca19e5-a82d-4ac8-ae6f-bcb8c3fea2a6", "rv32": "5e4277a5-993e-4a0d-96c3-e9ccc75c5c54"}
"""As in IREE's benchmark suite."""


class RiscV(DeviceTarget, frozen=True):
    def default_devices(self) -> dict[str, DeviceSpec]:
        return {
            f"qemu-{system}": DeviceSpec(
                targets=(self.name,),
                id=_EMULATOR_IDS[arch],
                arch=arch,
                emulator=(f"qemu-{system}", "-cpu", f"{arch},v=true,vlen=128,vext_spec=v1.0"),
            )
            for arch, system in self.archs.items()
        }

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        arch = device.spec.arch or "rv64"
        abi, vectors = _TARGETS[arch]
        flags = (
            f"--iree-llvmcpu-target-triple={self.archs[arch]}-unknown-linux-gnu",
            f"--iree-llvmcpu-target-abi={abi}",
        )
        features = f"--iree-llvmcpu-target-cpu-features=+m,+a,+f,+d,+c,+zvl128b,+{vectors}"
        # No wheel has IREE's tools for RISC-V. Without the user's own, a model's kernels are linked into a program.
        whole = bool(device.spec.iree_tools)
        return [
            Backend(
                name=f"{arch}-vmfb" if whole else arch,
                flags=(*ON_THE_CPU, *flags),
                processor=(f"--iree-llvmcpu-target-cpu=generic-{arch}", features),
                parameters=whole,
                narrow=arch == "rv32",
                toolchains={} if whole else {"iree": "crossrig_riscv.toolchain:LinkedKernels"},
            )
        ]

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(
            triple=f"{self.archs[arch]}-linux-musl",
            environment_script=str(Path(__file__).parent / "zig.sh"),
            toolchain_file=str(Path(__file__).parent / f"{arch}.cmake"),
            exclude_labels=NOT_ON_A_CPU,
        )

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        from crossrig_riscv.toolchain import ZIG_CACHE

        return extend_task(task, caches=ZIG_CACHE, tools=(f"{_GLIBC}?",))


TARGET = RiscV(
    name="riscv",
    description="RISC-V CPUs",
    image="riscv",
    transports=("ssh", "emulator"),
    archs={"rv64": "riscv64", "rv32": "riscv32"},
    packages={"qemu-riscv64": "qemu-user", "qemu-riscv32": "qemu-user", "cmake": "cmake"},
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
