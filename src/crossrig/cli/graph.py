"""Show the selected tasks and all that they depend on, dependencies first.

examples:
  crossrig graph //libs/math:unit
  crossrig graph --kind benchmark --format dot | dot -Tsvg > graph.svg
"""

import argparse
import json
from collections.abc import Iterator, Mapping

from crossrig.arguments.run_options import add_mode
from crossrig.arguments.selectors import add_selectors, selection_of
from crossrig.graph.workspace import open_workspace
from crossrig.model.task import Task
from crossrig.plugins.loading import Plugins
from crossrig.report.terminal.style import escape_controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser)
    add_mode(parser)
    parser.add_argument("--format", choices=_FORMATS, default="text", help="(default: text)")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    tasks = selection_of(arguments, open_workspace(plugins, arguments.mode)).tasks
    print(escape_controls("\n".join(_FORMATS[arguments.format](tasks))))
    return 0


def _text(tasks: Mapping[str, Task]) -> Iterator[str]:
    for task in tasks.values():
        yield task.label
        yield from (f"  needs {dep}" for dep in task.deps)


def _dot(tasks: Mapping[str, Task]) -> Iterator[str]:
    quoted = {label: json.dumps(label, ensure_ascii=False) for label in tasks}
    yield "digraph crossrig {"
    yield "  node [shape=box];"
    for task in tasks.values():
        yield f"  {quoted[task.label]};"
        yield from (f"  {quoted[task.label]} -> {quoted[dep]};" for dep in task.deps)
    yield "}"


def _mermaid(tasks: Mapping[str, Task]) -> Iterator[str]:
    names = {label: f"t{number}" for number, label in enumerate(tasks)}
    yield "flowchart TD"
    for task in tasks.values():
        text = "".join(
            letter if letter.isalnum() or letter in "/:+@-_." else f"#{ord(letter)};" for letter in task.label
        )
        yield f'  {names[task.label]}["{text}"]'
        yield from (f"  {names[task.label]} --> {names[dep]}" for dep in task.deps)


_FORMATS = {"text": _text, "dot": _dot, "mermaid": _mermaid}
