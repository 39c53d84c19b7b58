"""List the tasks that `run` would select.

examples:
  crossrig list
  crossrig list //libs/... --kind test --json
"""

import argparse
import json

from crossrig.cli.selectors import add_selectors, open_workspace, selection_of
from crossrig.plugins.loading import Plugins
from crossrig.terminal.style import columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON array")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    selection = selection_of(arguments, open_workspace(plugins))
    tasks = [selection.tasks[label] for label in sorted(selection.chosen)]
    if arguments.json:
        fields = ("label", "kind", "target", "image", "deps", "description")
        rows = [
            {field: getattr(task, field) for field in fields} | {"device": (task.device and task.device.name) or None}
            for task in tasks
        ]
        print(json.dumps(rows, indent=2))
    elif tasks:
        print("\n".join(columns([(task.label, task.kind, task.description) for task in tasks])))
    return 0
