"""Scratch folders, such as build trees: where each is, and when it is emptied."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from crossrig.engine.local_machine import cpu_of
from crossrig.engine.records import Action, Provided, Scratch
from crossrig.engine.scratch_usage import USAGE
from crossrig.files.removal import remove_path
from crossrig.files.state_file import read_state_file, write_state_file
from crossrig.model.labels import parse_label
from crossrig.model.task_options import OPTION_VARIABLES

SCRATCH_FOLDERS = ".crossrig/build"
RECORD = ".setup"
"""Added to a folder's path, the name of its record: its task's label, mode and setup."""
_SETUP = ("tool ", "variable ", "program ", "device", "prelude", "environment")
_NOT_SETUP = {f"variable {name}" for name in OPTION_VARIABLES}


def own_scratch(action: Action) -> Scratch | None:
    """Its name has no "+", "," or "@", which break linker options and projects' own patterns."""
    task = action.task
    if not task.scratch:
        return None
    label = parse_label(task.label)
    name = "--".join([label.name, *(label.variant.replace("=", "-").split(",") if label.variant else ())])
    words = [name, task.target, task.mode, "image" if action.environment.kind == "image" else None]
    setup = {name: part for name, part in action.parts.items() if name.startswith(_SETUP) and name not in _NOT_SETUP}
    if task.is_portable:  # Its objects may have been compiled with -march=native, by a machine that shares the disk.
        setup["CPU"] = cpu_of(action.setup) or ""
    path = os.path.join(SCRATCH_FOLDERS, label.package, ".".join(filter(None, words)))
    return Scratch(path, action.environment, {"label": task.label, "mode": task.mode or "", **setup})


def scratch_for(action: Action, readable: Iterable[Provided], *, sandbox: bool) -> Scratch | None:
    shared = (dep.scratch for dep in readable if dep.task.label == action.task.scratch_of)
    found = next((one for one in shared if one and one.environment == action.environment), None) or own_scratch(action)
    return replace(found, path=f"{found.path}.sandbox") if found and sandbox else found


def empty_if_outdated(root: Path, scratch: Scratch) -> None:
    record = root / (scratch.path + RECORD)
    if read_state_file(record) != scratch.setup:
        remove_path(record)
        remove_path(root / (scratch.path + USAGE))
        remove_path(root / scratch.path)
        write_state_file(record, scratch.setup)


def discard_scratch(root: Path, action: Action, readable: Iterable[Provided], *, sandbox: bool) -> None:
    """Have it emptied when the action is next executed."""
    if scratch := scratch_for(action, readable, sandbox=sandbox):
        remove_path(root / (scratch.path + RECORD))
