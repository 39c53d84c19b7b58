"""What an imported bundle says of the machine that made it.

Two builds of one recipe differ, and a device's machine may have no compiler at all. So a task of the bundle is keyed
with the producer's environment and tools, and with this checkout's inputs and device. If that key is in the cache, the
result stands, and is reported as the producer's.
"""

from collections.abc import Collection
from pathlib import Path

import msgspec

from crossrig.environments.environment import Environment
from crossrig.files.atomic import write_json
from crossrig.files.index import hash_text
from crossrig.graph.task import Task
from crossrig.workspace import Workspace

_FILE = "handover.json"


class Producer(msgspec.Struct, frozen=True):
    environment: Environment
    tools: dict[str, str]
    asked: str
    """What the task asked of it, which must still be the same."""


class _Handover(msgspec.Struct):
    schema: int
    producers: dict[str, Producer]


def asked_by(task: Task, workspace: Workspace) -> str:
    recipe = workspace.recipes.get(task.image) if task.image and "@" not in task.image else None
    pinned = (recipe.digest, list(workspace.pins.of(recipe))) if recipe else None
    return hash_text(repr((task.image, task.tools, pinned)))


def read_handover(state: Path) -> dict[str, Producer]:
    try:
        return msgspec.json.decode((state / _FILE).read_bytes(), type=_Handover).producers
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def add_to_handover(state: Path, producers: dict[str, Producer]) -> None:
    write_json(state / _FILE, _Handover(1, read_handover(state) | producers))


def drop_from_handover(state: Path, labels: Collection[str]) -> None:
    """For tasks that have run here, whose own results then count."""
    if (producers := read_handover(state)).keys() & labels:
        write_json(state / _FILE, _Handover(1, {label: one for label, one in producers.items() if label not in labels}))
