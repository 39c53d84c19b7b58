"""A task that fails after writing a reason to $CROSSRIG_SKIP is skipped, as when a compiler proves to be missing."""

from pathlib import Path

from crossrig.files.digests import hash_text
from crossrig.model.events import Counts
from crossrig.model.task import Task
from crossrig.model.task_options import TEST


def skip_paths(task: Task) -> dict[str, str]:
    return {"CROSSRIG_SKIP": f".crossrig/skips/{hash_text(task.label)[:32]}"} if task.program or task.prelude else {}


def take_skip_reason(root: Path, task: Task) -> str | None:
    """The file is removed."""
    for path in (root / name for name in skip_paths(task).values()):
        if path.is_file():
            reason = path.read_text(errors="replace")
            path.unlink()
            return " ".join(reason.split())
    return None


def missing_test(task: Task, counts: Counts | None) -> str | None:
    """A report with no cases means that `--test` named none of this task's. Another of the selected may have it."""
    return f'has no test "{task.env[TEST]}".' if TEST in task.env and counts == Counts() else None
