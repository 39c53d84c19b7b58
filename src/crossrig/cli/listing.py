"""List the tasks that `run` would select.

examples:
  crossrig list
  crossrig list //libs/... --kind test --json
  crossrig list --kind benchmark --preset nightly --commands
"""

import argparse
import json
import shlex
from collections.abc import Mapping

import msgspec

from crossrig.arguments.run_options import add_mode
from crossrig.arguments.selectors import add_selectors, selection_of
from crossrig.graph.workspace import open_workspace
from crossrig.model.task import Task
from crossrig.plugins.loading import Plugins
from crossrig.report.terminal.style import align_columns, escape_controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser)
    add_mode(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON array")
    parser.add_argument("--commands", action="store_true", help="with the commands that do each one's work by hand")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    selection = selection_of(arguments, open_workspace(plugins, arguments.mode))
    tasks = [selection.tasks[label] for label in sorted(selection.chosen)]
    if arguments.json:
        rows = [_row(task) for task in tasks]
        for row, task in zip(rows, tasks, strict=True) if arguments.commands else ():
            row["commands"] = _commands(task, selection.tasks)
        print(msgspec.json.format(json.dumps(rows)))  # Indented by `json`, it takes many times longer.
    elif arguments.commands:
        scripts = ("\n".join([f"# {task.label}", *_commands(task, selection.tasks)]) for task in tasks)
        print(escape_controls("\n\n".join(scripts)))
    elif tasks:
        print("\n".join(align_columns([(task.label, task.kind, task.description) for task in tasks])))
    return 0


def _row(task: Task) -> dict[str, object]:
    fields = ("label", "kind", "target", "image", "deps", "description", "presets")
    return {field: getattr(task, field) for field in fields} | {"device": (task.device and task.device.name) or None}


def _commands(task: Task, tasks: Mapping[str, Task]) -> list[str]:
    """For a shell at the root. What they read is left to crossrig, unless its own command is known too."""
    shown = [*(tasks[label] for label in task.deps if tasks[label].equivalent), task]
    labels = {one.label for one in shown}
    needed = sorted({label for one in shown for label in one.deps if tasks[label].kind != "test"} - labels)
    return [*([shlex.join(["crossrig", "run", *needed])] if needed else []), *filter(None, map(_command, shown))]


def _command(task: Task) -> str:
    if task.equivalent or not task.run:
        return task.equivalent
    if task.program:
        return shlex.join(["crossrig", "run", task.label])
    variables = ["env", *(f"{name}={value}" for name, value in task.env.items())] if task.env else []
    return f"(cd {shlex.quote(f'./{task.folder}')} && {shlex.join([*variables, *task.argv])})"
