"""Which functions have run in this process, found without slowing them."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

_TOOL = 4
"""One of the two ids of `sys.monitoring` that are not assigned."""
_CALLBACKS = frozenset(("sys.settrace", "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback"))


class ExecutedCode:
    def __init__(self) -> None:
        self.is_known = sys.implementation.name == "cpython"
        """False if a function may have run unseen."""
        self._used: set[tuple[str, int]] = set()
        self._has_run: Callable[[CodeType], bool] | None = None
        if self.is_known and hasattr(sys, "monitoring"):
            self._monitor(sys.monitoring)
        elif self.is_known:
            self._has_run = _warmup_reader()
            self.is_known = self._has_run is not None
        if self.is_known:
            sys.addaudithook(self._audit_hook())

    def first_lines(self, module: CodeType) -> list[int]:
        """Of the functions in it that have run, or whose code has been looked at."""
        return sorted(
            code.co_firstlineno
            for code in _nested(module)
            if (code.co_filename, code.co_firstlineno) in self._used or (self._has_run and self._has_run(code))
        )

    def _monitor(self, monitoring: Any) -> None:
        def started(code: CodeType, _: int) -> Any:
            self._used.add((code.co_filename, code.co_firstlineno))
            return monitoring.DISABLE

        if monitoring.get_tool(_TOOL):
            self.is_known = False
            return
        monitoring.use_tool_id(_TOOL, "crossrig")
        monitoring.register_callback(_TOOL, monitoring.events.PY_START, started)
        monitoring.set_events(_TOOL, monitoring.events.PY_START)

    def _audit_hook(self) -> Callable[[str, tuple[Any, ...]], None]:
        """Numba, torch.compile and cloudpickle take a function's code, and run it by other means."""
        used, referents = self._used, gc.get_referents
        unseen = () if self._has_run else _CALLBACKS  # `sys.monitoring` reports nothing from within a callback.

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "object.__getattr__":
                if arguments[1] == "__code__":  # Asking for that here would call the hook again.
                    for code in referents(arguments[0]):
                        if type(code) is CodeType:
                            used.add((code.co_filename, code.co_firstlineno))
            elif event in unseen:
                self.is_known = False

        return hook


def _nested(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from _nested(inner)


def _warmup_reader() -> Callable[[CodeType], bool] | None:
    """Python 3.11 has no `sys.monitoring`, and a profile function would double a test's time.

    But each of its code objects counts its first eight calls in `co_warmup`, from -8. A trial call shows where that is.
    """
    if sys.version_info[:2] != (3, 11):
        return None
    try:
        from ctypes import c_short
    except ImportError:
        return None

    def trial() -> None:
        pass

    fields = (c_short * (CodeType.__basicsize__ // 2)).from_address(id(trial.__code__))
    before = list(fields)
    trial()
    changed = [at for at, value in enumerate(fields) if (before[at], value) == (-8, -7)]
    if len(changed) != 1:
        return None
    return lambda code: c_short.from_address(id(code) + 2 * changed[0]).value != -8
