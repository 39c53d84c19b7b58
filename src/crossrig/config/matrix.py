"""Turning one task's YAML into several: laying keys over others, filling in placeholders, and `matrix`."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from crossrig.config.convert import Converter
from crossrig.config.fields import Name, Variable
from crossrig.config.yaml_tree import Node

MAX_VARIANTS = 256
_MERGED = ("env", "define", "caches")


def overlay(under: Node, over: Node) -> Node:
    """A key of `over` replaces the same key, except that those which hold variables are merged."""
    if not isinstance(under.value, dict) or not isinstance(over.value, dict):
        return under if over.empty else over
    values = under.value | over.value
    for key in _MERGED:
        if key in under.value and key in over.value and not over.value[key].empty:
            values[key] = overlay(under.value[key], over.value[key])
    return Node(values, over.line, key_lines=under.key_lines | over.key_lines)


def relocated(node: Node, line: int) -> Node:
    """Keys from another file, whose own lines would mean nothing in this one."""
    if isinstance(node.value, dict):
        values = {key: relocated(item, line) for key, item in node.value.items()}
        return Node(values, line, key_lines=dict.fromkeys(values, line))
    if isinstance(node.value, list):
        return Node([relocated(item, line) for item in node.value], line)
    return replace(node, line=line)


def fill_text(text: str, values: Mapping[str, str]) -> str:
    """`{{name}}` gives the text `{name}`. `${name}` is the shell's own, and stays."""

    def filled(found: re.Match[str]) -> str:
        escaped, name = found.groups()
        return f"{{{escaped}}}" if escaped in values else values.get(name, found[0])

    return re.sub(r"(?<!\$)\{(?:\{(\w+)\}|(\w+))\}", filled, text) if "{" in text else text


def fill(node: Node, values: Mapping[str, str]) -> Node:
    if isinstance(node.value, str):
        return replace(node, value=fill_text(node.value, values))
    if isinstance(node.value, list):
        return replace(node, value=[fill(item, values) for item in node.value])
    return replace(node, value={key: fill(item, values) for key, item in node.value.items()})


def variants(converter: Converter, task: Node, owner: str) -> Iterator[tuple[dict[str, str], Node]]:
    """Each combination's values by axis, and the task's keys for it."""
    keys = dict(converter.mapping(task, owner))
    matrix = keys.pop("matrix", None)
    if matrix is None:
        yield {}, task
        return
    axes = {}
    for axis, values in converter.mapping(matrix, f"{owner}.matrix").items():
        if converter.key(matrix, axis, Variable, f"{owner}.matrix") == "target":
            raise converter.error(matrix.key_lines[axis], 'for one task for each target, use "targets".')
        axes[axis] = _axis(converter, values, f"{owner}.matrix.{axis}")
    if math.prod(map(len, axes.values())) > MAX_VARIANTS:
        raise converter.error(matrix.line, f"{owner}.matrix has more than the limit of {MAX_VARIANTS} variants.")
    for combination in itertools.product(*axes.values()):
        chosen, node = dict(zip(axes, combination, strict=True)), replace(task, value=keys)
        for axis, value in chosen.items():
            node = overlay(node, axes[axis][value])
        yield chosen, fill(node, chosen)


def _axis(converter: Converter, node: Node, owner: str) -> dict[str, Node]:
    """From each value to the keys that it sets. A list's values set none."""
    if isinstance(node.value, dict):
        values = {converter.key(node, value, Name, owner): keys for value, keys in node.value.items()}
        for value, keys in values.items():
            converter.mapping(keys, f"{owner}.{value}")
    else:
        listed = converter.value(node, tuple[Name, ...], owner)
        values = dict.fromkeys(listed, Node("", node.line))
    if not values:
        raise converter.error(node.line, f"{owner} has no values.")
    return values
