"""`templates` in `registry.yaml`: tasks for every package that a pattern matches."""

from typing import NamedTuple

import msgspec

from crossrig.config.convert import Converter
from crossrig.config.fields import Name, Text
from crossrig.config.yaml_tree import Node


class _Scope(msgspec.Struct, frozen=True):
    packages: tuple[Text, ...]


class Template(NamedTuple):
    packages: tuple[str, ...]
    tasks: Node


def read_templates(converter: Converter, section: Node) -> dict[str, Template]:
    templates = {}
    for name, node in converter.mapping(section, "templates").items():
        converter.key(section, name, Name, "templates")
        scope = converter.record(node, _Scope, f"templates.{name}", beside=["tasks"])
        tasks = converter.mapping(node, "").get("tasks")
        if not scope.packages or tasks is None or not converter.mapping(tasks, f"templates.{name}.tasks"):
            raise converter.error(section.key_lines[name], f'the template "{name}" needs "packages" and "tasks".')
        templates[name] = Template(scope.packages, tasks)
    return templates
