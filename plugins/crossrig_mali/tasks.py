"""The fused kernel's tasks: build the launcher, make cases, check both forms on each device, and time them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from crossrig.api import Label, Origin, PlanContext, Task
from crossrig_mali.settings import SECTION, FusedConvolutions
from crossrig_tasks.api import (
    RUNTIME_IMAGE,
    DeclaredDevice,
    DeviceTarget,
    Measurement,
    PhoneTarget,
    Product,
    Program,
    as_measurement,
    program,
)

_FOLDER = "build/mali"
_HERE = Path(__file__).parent
_COMPILE = '-O2 "$CROSSRIG_PROGRAM/launcher.c" -ldl -o "$0"'
_NDK_COMPILER = '"$CROSSRIG_NDK"/toolchains/llvm/prebuilt/*/bin/aarch64-linux-android29-clang'
_ORIGIN = Origin().at(SECTION.name)


def kernel_tasks(context: PlanContext, target: DeviceTarget) -> Iterator[Task]:
    settings: FusedConvolutions | None = context.sections[SECTION.name]
    if settings is None or target.name not in context.targets:
        return
    cases = Product(f"//mali:cases@{target.name}", f"{_FOLDER}/cases")
    shapes = msgspec.json.encode(settings.shapes).decode()
    arguments = (f"--shapes={shapes}", f"--random={settings.random_kernels}", f"--into={cases.name}")
    command = program(context, "crossrig_mali.programs.make_cases", *arguments)
    yield cases.task(command, "inputs, and NumPy's results for them", image=RUNTIME_IMAGE, origin=_ORIGIN)
    for device in target.inventory(context.sections):
        launcher, building = _launcher(target, device)
        yield building
        yield from _device_tasks(context, target, device, launcher, cases, settings.gpu)


def _launcher(target: DeviceTarget, device: DeclaredDevice) -> tuple[Product, Task]:
    """A phone's OpenCL library can be loaded only by a program on Android's own C library."""
    name, compiler = ("android-launcher", _NDK_COMPILER) if device.spec.remote else ("launcher", "cc")
    fields: dict[str, Any] = (
        {"on_device": True, "device": PhoneTarget.NDK} if device.spec.remote else {"tools": ("cc",)}
    )
    launcher = Product(f"//mali:{name}@{target.name}", f"{_FOLDER}/{name}")
    sources = {file: str(_HERE / file) for file in ("launcher.c", "opencl.h")}
    command = Program(("sh", "-c", f"{compiler} {_COMPILE}", launcher.name), sources)
    return launcher, launcher.task(command, "build the OpenCL launcher", kind="build", image=target.image, **fields)


def _device_tasks(
    context: PlanContext, target: DeviceTarget, device: DeclaredDevice, launcher: Product, cases: Product, gpu: str
) -> Iterator[Task]:
    def launching(*arguments: str) -> Program:
        found = program(
            context,
            "crossrig_mali.programs.run_kernels",
            f"--launcher={launcher.path}",
            f"--cases={cases.path}",
            *arguments,
        )
        return Program(found.argv, found.files | {"kernels.cl": str(_HERE / "kernels.cl")})

    checking, timing = (str(Label("mali", name, device.variant, target.name)) for name in ("check", "fusion"))
    measuring = context.sections["measuring"]
    claim = Product(checking, f"{_FOLDER}/devices/{device.name}/verified.txt")
    fields: dict[str, Any] = {
        "image": RUNTIME_IMAGE if device.spec.remote else target.image,
        "on_device": True,
        "device": device.entry(),
        "caches": {"POCL_CACHE_DIR": "pocl"},
        "timeout": measuring.timeout,
        "origin": _ORIGIN,
    }
    deps = (launcher.label, cases.label)
    yield claim.task(
        launching(f"--claim={claim.name}"), "check both forms against NumPy", kind="test", deps=deps, **fields
    )
    # A kernel takes about a millisecond, and there are many.
    command = launching(
        f"--gpu={gpu}", f"--repetitions={measuring.repetitions}", f"--min-time={measuring.min_time / 4}"
    )
    task = Task(
        label=timing,
        folder=_FOLDER,
        kind="benchmark",
        description="time the fused kernel beside the two that it replaces",
        run=command.argv,
        program=command.files,
        deps=(*deps, claim.label),
        **fields,
    )
    yield as_measurement(
        task, Measurement("fusion", measuring.runs, claim=claim.path, id=f"mali-fusion@{device.id}"), context
    )
