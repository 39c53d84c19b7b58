"""What a long task leaves besides its outputs: a checkpoint until it succeeds, and if it trains, its metrics."""

import json
import math
import os
from pathlib import Path

from crossrig.cache.entry import Metrics
from crossrig.files.index import hash_text
from crossrig.files.removal import remove
from crossrig.graph.task import Task
from crossrig.running.events import Events
from crossrig.running.secrets import Secrets

_VARIABLE = "CROSSRIG_METRICS"
_MOST_BYTES = 1 << 20


def checkpoint_folder(label: str, key: str) -> str:
    """Relative to the root."""
    return f".crossrig/checkpoints/{hash_text(label)[:16]}/{key}"


def protocol_paths(task: Task) -> dict[str, str]:
    if task.kind != "training":
        return {}
    return {_VARIABLE: f".crossrig/metrics/{hash_text(task.label)[:16]}/metrics.json"}


class Progress:
    def __init__(self, root: Path, task: Task, key: str, events: Events, secrets: Secrets) -> None:
        self._root = root
        self._label = task.label
        self._events = events
        self._secrets = secrets
        self._checkpoint = root / checkpoint_folder(task.label, key) if task.checkpoint else None
        self._metrics = root / path if (path := protocol_paths(task).get(_VARIABLE)) else None

    def begin(self) -> None:
        if self._metrics:
            remove(self._metrics)
        if not self._checkpoint:
            return
        kept = {file.parent for file in self._checkpoint.parent.glob("*/*")}
        if self._checkpoint in kept:
            self._events.note(f"{self._label} has a checkpoint to go on from.")
        elif kept:
            self._events.note(
                f"{self._label} starts afresh, since its checkpoint is from other settings or inputs. "
                f"That stays in {os.path.relpath(self._checkpoint.parent, self._root)}, for when they are put back."
            )

    def take_metrics(self) -> Metrics | None:
        """A fault in them is only a warning, or hours of training would be lost to it."""
        if not self._metrics or not self._metrics.is_file():
            return None
        try:
            found = _read(self._metrics)
        except (ValueError, RecursionError, OverflowError) as error:
            self._events.warn(f"The ${_VARIABLE} of {self._label} is left out: {self._secrets.mask(str(error))}.")
            return None
        finally:
            self._metrics.unlink()  # It is not masked.
        metrics = {self._secrets.mask(name): value for name, value in found.items()}
        if lost := [name for name, value in metrics.items() if value is None]:
            self._events.warn(f"{self._label} reported NaN or infinity for {', '.join(lost)}.")
        return metrics

    def finish(self) -> None:
        if self._checkpoint:
            remove(self._checkpoint)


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
