"""What an imported bundle says of the machine that made it, as kept in `.crossrig/handover.json`.

Two builds of one recipe differ, and a device's machine may have no compiler at all. So a task of the bundle is keyed
with the producer's environment and tools, and with this checkout's inputs and device. If that key is in the cache, the
result stands, and is reported as the producer's.
"""

from collections.abc import Collection
from pathlib import Path

import msgspec

from crossrig.files.atomic import write_json
from crossrig.files.digests import hash_text
from crossrig.graph.workspace import Workspace
from crossrig.model.environment import Environment
from crossrig.model.task import Task

_FILE_NAME = "handover.json"


class Provenance(msgspec.Struct, frozen=True):
    environment: Environment
    tools: dict[str, str]
    asked: str
    """The task's `requirements_digest`, which must still be the same."""


class _File(msgspec.Struct):
    schema: int
    producers: dict[str, Provenance]


def requirements_digest(task: Task, workspace: Workspace) -> str:
    recipe = workspace.recipes.get(task.image) if task.image and "@" not in task.image else None
    pinned = (recipe.digest, list(workspace.pins.of(recipe))) if recipe else None
    return hash_text(repr((task.image, task.tools, pinned)))


def read_provenance(state: Path) -> dict[str, Provenance]:
    try:
        return msgspec.json.decode((state / _FILE_NAME).read_bytes(), type=_File).producers
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def add_provenance(state: Path, producers: dict[str, Provenance]) -> None:
    write_json(state / _FILE_NAME, _File(1, read_provenance(state) | producers))


def drop_provenance(state: Path, labels: Collection[str]) -> None:
    """For tasks that have run here, whose own results then count."""
    if (producers := read_provenance(state)).keys() & labels:
        write_json(
            state / _FILE_NAME, _File(1, {label: one for label, one in producers.items() if label not in labels})
        )
