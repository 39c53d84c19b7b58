"""Adding an entry to the text of `registry.yaml`, and leaving every other character as it is."""

import textwrap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yaml

from crossrig.api import REGISTRY, UsageError

_WIDTH = 120


class _Dumper(yaml.SafeDumper):
    """Short lists and mappings go on one line, and a list is indented under its key."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_data(self, data: Any) -> yaml.Node:
        node: yaml.Node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode):
            items = data.values() if isinstance(data, dict) else data
            node.flow_style = len(str(data)) < _WIDTH / 2 and not any(isinstance(one, dict | list) for one in items)
        return node


def as_yaml(name: str, entry: Mapping[str, Any]) -> str:
    return _dumped({name: dict(entry)})


def _dumped(content: Mapping[str, Any]) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH * 2)


def has_section(text: str, section: str) -> bool:
    return bool((_parsed(text) or {}).get(section))


def with_entry(text: str, section: str, name: str, entry: Any) -> str:
    """With the entry at the end of the section, which is added if need be."""
    before = _parsed(text) or {}
    expected = before | {section: (before.get(section) or {}) | _parsed(yaml.safe_dump({name: entry}))}
    mark = "\ufeff" * text.startswith("\ufeff")
    edited = mark + _inserted(text.removeprefix(mark), section, name, entry)
    with suppress(yaml.YAMLError):
        if _parsed(edited) == expected:
            return edited
    lines = as_yaml(section, {name: entry})
    raise UsageError(f"{REGISTRY} is written in a way that crossrig cannot add to. Add this yourself:\n\n{lines}")


def _parsed(text: str) -> Any:
    return next(filter(None, yaml.load_all(text, yaml.BaseLoader)), None)


def _inserted(text: str, section: str, name: str, entry: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    top = next(node for node in yaml.compose_all(text, yaml.SafeLoader) if isinstance(node, yaml.MappingNode))
    key, parent = next(((key, value) for key, value in top.value if key.value == section), (None, top))
    added = {name: entry} if key else {section: {name: entry}}
    if getattr(parent, "flow_style", False):
        at = _end_of(parent.value[-1][1]) if parent.value else parent.end_mark.index - 1
        inside = yaml.safe_dump(added, default_flow_style=True, sort_keys=False, width=float("inf")).strip()[1:-1]
        return f"{text[:at]}{', ' * bool(parent.value)}{inside}{text[at:]}"
    is_mapping = isinstance(parent, yaml.MappingNode)
    column = parent.value[0][0].start_mark.column if is_mapping else top.value[0][0].start_mark.column + 2
    end = _end_of(parent) if is_mapping or not key else key.end_mark.index
    at = text.find("\n", end - 1) + 1 or len(text)
    dumped = _dumped(added)
    if dumped.startswith("{"):
        dumped = dumped.strip()[1:-1] + "\n"
    gap = "\n" * (not text[:at].endswith("\n")) + "\n" * (is_mapping and (not key or "\n" in dumped.strip()))
    return text[:at] + (gap + textwrap.indent(dumped, " " * column)).replace("\n", newline) + text[at:]


def _end_of(node: yaml.Node) -> int:
    """Where its last value ends. A block's own mark lies after the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        parts = (part for item in node.value for part in (item if isinstance(item, tuple) else [item]))
        return max(map(_end_of, parts))
    return int(node.end_mark.index)
