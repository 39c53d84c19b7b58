"""What a long task leaves besides its outputs: a checkpoint until it succeeds, and if it trains, its metrics."""

import json
import math
import os
from pathlib import Path

from crossrig.files.digests import hash_text
from crossrig.files.removal import remove_path
from crossrig.files.secrets import Secrets
from crossrig.model.events import EventBus, Metrics
from crossrig.model.task import Task

_VARIABLE = "CROSSRIG_METRICS"
_MOST_BYTES = 1 << 20


def checkpoint_folder(label: str, key: str) -> str:
    """Relative to the root."""
    return f".crossrig/checkpoints/{hash_text(label)[:16]}/{key}"


def protocol_paths(task: Task) -> dict[str, str]:
    if task.kind != "training":
        return {}
    return {_VARIABLE: f".crossrig/metrics/{hash_text(task.label)[:16]}/metrics.json"}


def prepare(root: Path, task: Task, key: str, events: EventBus) -> None:
    """Remove its last metrics, and say whether it has a checkpoint to go on from."""
    for path in protocol_paths(task).values():
        remove_path(root / path)
    if not task.checkpoint:
        return
    checkpoint = root / checkpoint_folder(task.label, key)
    kept = {file.parent for file in checkpoint.parent.glob("*/*")}
    if checkpoint in kept:
        events.note(f"{task.label} has a checkpoint to go on from.")
    elif kept:
        events.note(
            f"{task.label} starts afresh, since its checkpoint is from other settings or inputs. "
            f"That stays in {os.path.relpath(checkpoint.parent, root)}, for when they are put back."
        )


def take_metrics(root: Path, task: Task, events: EventBus, secrets: Secrets) -> Metrics | None:
    """A fault in them is only a warning, or hours of training would be lost to it."""
    path = protocol_paths(task).get(_VARIABLE)
    if not path or not (root / path).is_file():
        return None
    try:
        found = _read(root / path)
    except (ValueError, RecursionError, OverflowError) as error:
        events.warn(f"The ${_VARIABLE} of {task.label} is left out: {secrets.mask(str(error))}.")
        return None
    finally:
        (root / path).unlink()  # It is not masked.
    metrics = {secrets.mask(name): value for name, value in found.items()}
    if lost := [name for name, value in metrics.items() if value is None]:
        events.warn(f"{task.label} reported NaN or infinity for {', '.join(lost)}.")
    return metrics


def remove_checkpoint(root: Path, task: Task, key: str) -> None:
    if task.checkpoint:
        remove_path(root / checkpoint_folder(task.label, key))


def _read(path: Path) -> Metrics:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError("it is over 1 MB")
    try:
        found = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not one JSON object ({error})") from None
    if not isinstance(found, dict):
        raise ValueError('it must be one JSON object, such as {"loss": 0.25}')
    for name, value in found.items():
        if not name.isprintable() or type(value) not in (int, float):
            raise ValueError(f"{json.dumps(name)} must be a plain name with a number")
    return {name: value if math.isfinite(value) else None for name, value in found.items()}
