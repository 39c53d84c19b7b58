"""Keying the config files that a check's tool may read, also those that do not exist yet."""

import os
import re
from collections.abc import Iterator, Sequence

from crossrig.api import PlanContext, Task, ancestors, escape_glob, join_path
from crossrig_tasks.checks.programs.selection import Rule
from crossrig_tasks.checks.programs.tool_files import CONFIG_NAMES, extended_by
from crossrig_tasks.task_edits import existing_inputs, extend_task

OUTSIDE = "file:"
"""What makes a tool of a file outside the workspace."""


def with_config_files(task: Task, rules: Sequence[Rule], args: Sequence[str], context: PlanContext) -> Task:
    """`rules` say which files it checks. The plan is made again when a config file above them comes or goes."""
    settings, others = CONFIG_NAMES[task.uses or ""]
    rules = [rule for rule in rules if not rule.negated]
    above = sorted({folder for rule in rules for folder in ancestors(rule.base)})
    paths = [join_path(folder, name) for folder in above for name in (*settings, *others)]
    paths += [str(folder / name) for folder in context.root.parents for name in settings]
    paths += [_locate(context, task.folder, re.sub("^-[^=]*=(file:)?|^file:", "", word)) for word in args]
    paths = [path for path in dict.fromkeys(paths) if path and context.consult(path)]
    for path in paths if task.uses == "ruff" else ():
        if named := extended_by(path, context.read(path) or b""):
            extended = _locate(context, os.path.dirname(path), named)
            paths += [extended] if extended not in paths and context.consult(extended) else []
    outside = [OUTSIDE + path for path in paths if os.path.isabs(path)]
    among = [pattern for rule in rules for pattern in _among_matches(rule, (*settings, *others))]
    return extend_task(
        task,
        more_inputs=(*existing_inputs(context, (path for path in paths if not os.path.isabs(path))), *among),
        guessed_inputs=True,  # The program warns of the user's own patterns that match nothing.
        tools=outside,
        # A cluster's worker has other folders above its workspace.
        placement="host" if outside and not task.image else task.placement,
    )


def _locate(context: PlanContext, folder: str, path: str) -> str:
    """Relative to the root if it is in the workspace, and otherwise absolute."""
    return os.path.normpath(os.path.join(context.root, folder, path)).removeprefix(f"{context.root}/")


def _among_matches(rule: Rule, names: Sequence[str]) -> Iterator[str]:
    """Patterns for the config files in the folders that a rule's wildcards pass through."""
    for depth in range(1, len(rule.rest)):
        folder = join_path(escape_glob(rule.base), "/".join(rule.rest[:depth]))
        yield from (f"//{folder}/{name}" for name in names)
