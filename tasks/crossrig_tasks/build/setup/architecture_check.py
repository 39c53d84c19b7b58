"""Noticing outputs that were built for another architecture than their target's."""

from collections.abc import Collection, Iterator
from pathlib import Path

from crossrig.api import Task
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.program_api.elf import elf_architecture


def wrong_architectures(task: Task, target: DeviceTarget, root: Path, outputs: Collection[str]) -> Iterator[str]:
    """A task type's outputs may also hold tools for this machine, and data for tests."""
    wanted, wrong = target.archs[target.arch_of(task)], {}
    for path in outputs:
        if (found := elf_architecture(root / path)) == wanted and task.uses:
            return
        if found and found != wanted:
            wrong[path] = found
    if wrong:
        (path, found), *others = wrong.items()
        more = f", and so are {len(others)} more of its outputs" if others else ""
        yield f"{path} is built for {found}{more}, but {target.name} is {wanted}. Have the command use $CC and $CXX."
