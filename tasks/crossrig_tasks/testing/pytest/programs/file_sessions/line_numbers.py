"""The functions whose line numbers this process may have seen. Any other can move without changing a result.

A line number comes from a frame, a traceback, a code object or a warning. Python has an audit event for each way to get
a frame or a code object.
"""

from __future__ import annotations

import gc
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

_ANY_FRAME = ("sys._current_frames", "sys.settrace", "sys.setprofile", "sys.monitoring.register_callback")
_WITHOUT_AN_EVENT = frozenset(("tb_lineno", "tracemalloc", "faulthandler"))
"""Code that has one of these names may get a line number and no frame."""


def nested(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from nested(inner)


class LineNumbers:
    """`is_own` says whether a file is the workspace's."""

    def __init__(self, is_own: Callable[[str], bool]) -> None:
        self._is_own = is_own
        self._seen: dict[str, set[int]] = {}
        self._is_known = not any(one[4] for one in warnings.filters)
        self.handlers: dict[str, Callable[..., None]] = {
            **dict.fromkeys(_ANY_FRAME, self._on_any_frame),
            "sys._getframe": self._on_stack,
            "exec": self._on_module,
        }
        """By audit event. Each takes the event's arguments."""
        self._watch_warnings()

    def watch(self, path: str) -> None:
        self._seen.setdefault(path, set())

    def seen(self, path: str) -> list[int] | None:
        """A line of each such function in this module, or None if any may have been seen."""
        return sorted(self._seen[path]) if self._is_known else None

    def on_attribute(self, owner: object, name: str) -> None:
        """Asking the owner for that attribute here would raise the event again."""
        if name == "f_code" and type(owner) is FrameType:
            self._note(owner.f_globals.get("__file__"), owner.f_lineno)
        elif name.endswith(("_frame", "_code", "__code__")):
            for part in gc.get_referents(owner):
                if type(part) is CodeType:
                    self._note(part.co_filename, part.co_firstlineno)
                elif type(part) is FrameType:
                    self._on_stack(part)

    def _note(self, path: object, line: int | None) -> None:
        if type(path) is str and path in self._seen:
            self._seen[path].add(line or 0)

    def _on_stack(self, frame: FrameType | None = None) -> None:
        """No event tells of `f_back`."""
        self._is_known &= frame is not None
        seen = self._seen
        while frame:
            if type(path := frame.f_globals.get("__file__")) is str and path in seen:
                seen[path].add(frame.f_lineno or 0)
            frame = frame.f_back

    def _on_any_frame(self, *_: object) -> None:
        self._is_known = False

    def _on_module(self, code: object) -> None:
        if type(code) is CodeType and self._is_known and self._is_own(code.co_filename):
            self._is_known = all(_WITHOUT_AN_EVENT.isdisjoint(one.co_names) for one in (code, *nested(code)))

    def _watch_warnings(self) -> None:
        """A warning has the line that it came from, and a filter can name one."""
        make, add_filter = warnings.WarningMessage.__init__, getattr(warnings, "_add_filter", None)

        def made(message: warnings.WarningMessage, *arguments: Any, **keywords: Any) -> None:
            make(message, *arguments, **keywords)
            self._note(message.filename, message.lineno)

        def added(*item: Any, **keywords: Any) -> None:
            self._is_known &= not item[4]
            add_filter(*item, **keywords)  # type: ignore[misc]

        self._is_known &= add_filter is not None
        warnings.WarningMessage.__init__ = made  # type: ignore[method-assign, assignment]
        warnings._add_filter = added  # type: ignore[attr-defined]
