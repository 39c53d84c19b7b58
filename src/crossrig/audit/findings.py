"""What the audited tasks read undeclared, and the lines of `tasks.yaml` that would declare it."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import msgspec

from crossrig import machine
from crossrig.audit.tasks import report_path
from crossrig.engine.records import Action, TaskResult
from crossrig.files.gitignore import ALWAYS_IGNORED
from crossrig.files.globs import ancestors, escape_glob, is_within, join_path
from crossrig.graph.traversal import with_dependents
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import CrossrigError
from crossrig.model.task import Task
from crossrig.model.units import format_count
from crossrig.report.terminal.style import escape_controls

_MOST_SHOWN = 20
_MOST_IN_A_FOLDER = 5


class _Report(msgspec.Struct):
    read: list[str]
    unseen: list[str] = []


def report_findings(workspace: Workspace, results: Iterable[TaskResult]) -> None:
    """Raises CrossrigError if there are any."""
    audited = faulty = 0
    for action in sorted((one.action for one in results if one.action), key=lambda action: action.task.label):
        if not (report := _take_report(workspace, action.task)):
            continue
        paths = _not_keyed(workspace, action, report.read)
        lines = [f"{action.task.label} may have read more than was recorded: {why}." for why in report.unseen]
        lines += _describe(workspace, action.task, paths) if paths else ()
        for line in [""] * bool(lines) + lines:
            print(escape_controls(line))
        audited, faulty = audited + 1, faulty + bool(paths)
    print(flush=True)
    if faulty:
        raise CrossrigError(f"{faulty} of {format_count(audited, 'audited task')} read undeclared files.")
    print(
        f"{format_count(audited, 'task')} audited: no undeclared file was read." if audited else "No task was audited."
    )


def patterns_for(paths: Collection[str], package: str) -> list[str]:
    """A folder stands for many of its files, unless it is the package's own or is above that."""
    chosen = set(paths)
    for depth in range(max((path.count("/") for path in chosen), default=0), 0, -1):
        counts = Counter(os.path.dirname(path) for path in chosen if path.count("/") == depth)
        for folder, count in counts.items():
            if count > _MOST_IN_A_FOLDER and not is_within(package, folder):
                chosen = {path for path in chosen if not is_within(path, folder)} | {folder}
    prefix = join_path(package, "")
    return [_pattern(path, prefix) for path in sorted(chosen)]


def _pattern(path: str, prefix: str) -> str:
    """One with a leading "!" would remove files."""
    is_inside = path.startswith(prefix) and not path.startswith("!", len(prefix))
    return escape_glob(path[len(prefix) :]) if is_inside else f"//{escape_glob(path)}"


def _take_report(workspace: Workspace, task: Task) -> _Report | None:
    path = workspace.root / report_path(task.label)
    try:
        return msgspec.convert(json.loads(path.read_bytes()), _Report)  # Only `json` takes a name that is not UTF-8.
    except (OSError, ValueError):
        return None
    finally:
        path.unlink(missing_ok=True)


def _not_keyed(workspace: Workspace, action: Action, paths: Iterable[str]) -> list[str]:
    """Without its tools and its own outputs, and what no pattern can match."""
    prefix, cache = workspace.index.prefix, str(machine.cache_folder())
    tools = {
        form for path in (*action.setup.tool_files, *action.program_files) for form in (path, os.path.realpath(path))
    }
    return [
        path
        for path in paths
        if prefix + path not in tools
        and ALWAYS_IGNORED.isdisjoint(path.split("/"))
        and cache not in ancestors(prefix + path)
        and getattr(workspace.inputs.owners.owner(path), "label", None) != action.task.label
    ]


def _describe(workspace: Workspace, task: Task, paths: list[str]) -> Iterator[str]:
    owners = {path: owner.label for path in paths if (owner := workspace.inputs.owners.owner(path))}
    later = with_dependents(workspace.plan.tasks, [task.label])  # Depending on one of these would make a cycle.
    yield f"{task.label} read {format_count(len(paths), 'file')} that it does not declare:"
    for path in paths[:_MOST_SHOWN]:
        origin = f", an output of {owners[path]}" if path in owners else ""
        yield f"  {path}{origin}" + (", which runs after it" if owners.get(path) in later else "")
    if len(paths) > _MOST_SHOWN:
        yield f"  and {len(paths) - _MOST_SHOWN} more"
    key, patterns = "inputs", patterns_for(set(paths) - owners.keys(), task.folder)
    if task.inputs is None:  # `inputs` would replace the default ones. In `data`, a colon makes a label.
        key, patterns = "data", [pattern.replace(":", "?") for pattern in patterns]
    deps = sorted(set(owners.values()) - later)
    if patterns or deps:
        yield f"Add to the task at {task.origin.locate(workspace.root)}:"
    for name, values in ((key, patterns), ("deps", deps)):
        if values:
            yield f"  {name}:"
            yield from (f"    - {json.dumps(value, ensure_ascii=False)}" for value in values)
