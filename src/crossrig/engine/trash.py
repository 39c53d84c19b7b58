"""Clearing a task's outputs without destroying a file that the task did not write.

People declare too much as outputs, and edit generated files. So each task has a record of what it last left in this
checkout, and whatever else is among its outputs is moved to the trash, which crossrig never empties.
"""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from crossrig.cache.action_cache import ActionCache, Damaged
from crossrig.cache.outputs import OutputFiles
from crossrig.engine.context import RunContext
from crossrig.engine.last_runs import LastRuns
from crossrig.model.content import EMPTY_FOLDER, Contents
from crossrig.model.task import Task

TRASH = ".crossrig/trash"
_MOST_NAMED = 3


def clear_outputs(context: RunContext, task: Task, found: Contents, replacement: Contents | None = None) -> None:
    """`found` is a scan of them under the task's lock. A file is not lost if `replacement` puts the same one back."""
    if found:
        trash_unknown_outputs(context, task, found, replacement)
        OutputFiles(context.workspace.index, task.folder, task.outputs).remove()


def trash_unknown_outputs(
    context: RunContext, task: Task, found: Contents, replacement: Contents | None = None
) -> None:
    if unknown := _unknown(context, task, dict(found.items() - (replacement or {}).items())):
        folder = _move_to_trash(context.workspace.root, unknown)
        more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
        context.events.warn(
            f"Moved {', '.join(unknown[:_MOST_NAMED])}{more} to {folder}: among the outputs of {task.label}, "
            'but not as that task wrote them. If they are yours, narrow its "outputs".'
        )


def last_cached_outputs(last_runs: LastRuns, cache: ActionCache, label: str) -> Contents:
    """Outputs that were already in place at a cache hit have no record, but are known from this."""
    with suppress(Damaged):
        if (key := last_runs.key(label)) and (entry := cache.lookup(key)):
            return entry.outputs
    return {}


def _unknown(context: RunContext, task: Task, found: Contents) -> list[str]:
    left = {item for item in found.items() if item[1] != EMPTY_FOLDER}
    if left:
        left -= context.output_records.get(task.label).contents.items()
    if left:
        left -= last_cached_outputs(context.last_runs, context.cache, task.label).items()
    in_git = context.workspace.git.unmodified_in(task.folder) if left and task.overwrite_tracked else set()
    return sorted({path for path, _ in left} - in_git)


def _move_to_trash(root: Path, paths: Iterable[str]) -> str:
    import shutil
    import tempfile

    (root / TRASH).mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=root / TRASH))
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if not os.access(parent := (root / path).parent, os.W_OK):
            parent.chmod(parent.stat().st_mode | stat.S_IWUSR)
        shutil.move(root / path, folder / path)
    return f"{TRASH}/{folder.name}"
