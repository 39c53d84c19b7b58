"""The target `s390x`: a big-endian CPU under qemu, which finds byte-order bugs."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from crossrig import Absent, Device, PlanContext, Target, Task, hookimpl
from crossrig_tasks.target_options import TargetOptions

CC, QEMU = "s390x-linux-gnu-gcc", "qemu-s390x"
EMULATOR = (QEMU, "-L", "/usr/s390x-linux-gnu")


def probe() -> Device | Absent:
    if not shutil.which(QEMU):
        return Absent(f"needs {QEMU}")
    # The fingerprint and the tools are keyed, so a pass under one qemu does not count for another.
    return Device(QEMU, "s390x under qemu", fingerprint="qemu", emulated=True, tools=(QEMU,))


@hookimpl
def crossrig_targets() -> Iterator[Target]:
    yield Target(
        name="s390x",
        description="big-endian IBM Z",
        image=None,
        probe=probe,
        packages={CC: "gcc-s390x-linux-gnu", QEMU: "qemu-user"},
        options=(TargetOptions(toolchain_file=str(Path(__file__).with_name("s390x.cmake")), emulator=EMULATOR),),
    )


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    """A check of the toolchain itself, in every workspace that enables the target."""
    if "s390x" not in context.targets:
        return
    source = "int main(void) { int one = 1; return *(char *)&one; }"
    build = Task(
        label="//s390x:build@s390x",
        folder="build/s390x",
        run=f"echo '{source}' | {CC} -x c - -o byte-order",
        outputs=("byte-order",),
        tools=(CC,),
    )
    yield build
    yield Task(
        label="//s390x:byte-order@s390x",
        folder=build.folder,
        kind="test",
        run=(*EMULATOR, "./byte-order"),
        deps=(build.label,),
        on_device=True,
    )
