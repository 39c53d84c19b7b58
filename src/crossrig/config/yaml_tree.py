"""YAML as a tree of text with line numbers.

Nothing is guessed here: `no` and `3.10` stay text until a field's type says otherwise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from crossrig.files.limited_read import read_at_most
from crossrig.model.errors import UsageError

MAX_BYTES = 4_000_000
MAX_DEPTH = 32
MAX_VALUES = 100_000
"""Reading this many, and so refusing more, takes well under a second."""
_A_VALUE = 100
"""Characters."""

_QUOTE = '\nText that starts with "*", "!", "&", "@" or "{" needs quotes.'


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    quoted: bool = False
    key_lines: dict[str, int] = field(default_factory=dict)
    size: int = 1
    """How many values this holds once its aliases are expanded. Long text counts as several."""
    height: int = 0
    """How many levels it has, likewise."""

    @property
    def empty(self) -> bool:
        return self.value in ("", "~", "null") and not self.quoted


def read_document(root: Path, file: str) -> Node:
    try:
        data = read_at_most(root / file, MAX_BYTES)
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}.") from None
    if data is None:
        raise UsageError(f"{file}: larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    try:
        return _Composer(file, yaml.parse(data, Loader=yaml.CSafeLoader)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = error.context or ""
        if error.context_mark and error.context_mark.line + 1 != line:
            context += f" that starts on line {error.context_mark.line + 1}"
        hint = _QUOTE if "alias" in context or "tag" in context else ""
        if b"\xc2\xa0" in b"".join(data.splitlines()[max(0, line - 2) : line]):
            hint = "\nThere is a no-break space near here, as web pages leave. Make it a plain space."
        elif "cannot start any token" in str(error.problem):
            hint = (
                "\nIndent with spaces, not tabs." if b"\t" in b"".join(data.splitlines()[line - 1 : line]) else _QUOTE
            )
        raise UsageError(f"{file}:{line}: not valid YAML: {error.problem} {context}".strip() + f".{hint}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise UsageError(f"{file}:{line}: not text ({error.reason}). Save the file as UTF-8.") from None


class _Composer:
    def __init__(self, file: str, events: Iterator[yaml.Event]) -> None:
        self._file = file
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._values = 0

    def document(self) -> Node:
        found = Node("", 1)
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if not found.empty and not node.empty:
                    raise self._error(node.line, 'a second YAML document starts here. Remove the "---" line.')
                found = found if node.empty else node
        return found

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(line, f'"*{event.anchor}" names no earlier anchor.{_QUOTE}')
            self._check_depth(line, depth + self._anchors[event.anchor].height)
            return self._anchors[event.anchor]
        tag = getattr(event, "tag", None)
        if tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(line, f'"{tag}" reads as a YAML tag.{_QUOTE}')
        self._check_depth(line, depth)
        if isinstance(event, yaml.ScalarEvent):
            if "\0" in event.value:
                raise self._error(line, "text cannot hold a NUL character.")
            node = Node(event.value, line, quoted=bool(event.style or tag), size=1 + len(event.value) // _A_VALUE)
        else:
            before, children = self._values, self._children(depth + 1)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Node(children, line) if is_list else self._mapping(children, line)
            node.height = 1 + max((child.height for child in children), default=0)
            node.size, self._values = 1 + self._values - before, before
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _check_depth(self, line: int, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(line, f"nested deeper than the limit of {MAX_DEPTH} levels.")

    def _children(self, depth: int) -> list[Node]:
        children = []
        while isinstance(event := next(self._events), yaml.NodeEvent):
            children.append(self._node(event, depth))
            self._values += children[-1].size
            if self._values > MAX_VALUES:
                raise self._error(children[-1].line, f"expands to more than the limit of {MAX_VALUES:,} values.")
        return children

    def _mapping(self, children: list[Node], line: int) -> Node:
        values: dict[str, Node] = {}
        lines: dict[str, int] = {}
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._error(key.line, f"a key must be text.{_QUOTE}")
            if key.value == "<<" and not key.quoted:
                merged += value.value if isinstance(value.value, list) else [value]
            elif key.value in values:
                raise self._error(key.line, f'"{key.value}" is repeated; it is also on line {lines[key.value]}.')
            else:
                values[key.value], lines[key.value] = value, key.line
        for source in merged:
            if not isinstance(source.value, dict):
                raise self._error(source.line, '"<<" takes a mapping, or a list of mappings.')
            for name, value in source.value.items():
                values.setdefault(name, value)
                lines.setdefault(name, source.key_lines[name])
        return Node(values, line, key_lines=lines)

    def _error(self, line: int, message: str) -> UsageError:
        return UsageError(f"{self._file}:{line}: {message}")
