"""Which functions have run in this process, found without slowing them."""

from __future__ import annotations

import gc
import inspect
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from .line_numbers import LineNumbers, nested

_TOOL = 4
"""One of the two ids of `sys.monitoring` that are not assigned."""
_CALLBACKS = frozenset(("sys.settrace", "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback"))
_SIGNATURE_READERS = ("_signature_from_function", "_has_code_flag")
_LEADING_TO_CODE = frozenset(("__code__", "gi_code", "cr_code", "ag_code", "gi_frame", "cr_frame", "ag_frame"))


class ExecutedCode:
    def __init__(self, lines: LineNumbers) -> None:
        self.is_known = sys.implementation.name == "cpython"
        """False if a function may have run unseen."""
        self._used: set[tuple[str, int]] = set()
        self._modules: list[CodeType] = []
        """They keep their functions' code at its address."""
        self._has_run: Callable[[int], bool] | None = None
        if self.is_known and hasattr(sys, "monitoring"):
            self._monitor(sys.monitoring)
        elif self.is_known:
            self._has_run = _warmup_reader()
            self.is_known = self._has_run is not None
        if self.is_known:
            sys.addaudithook(self._audit_hook(lines))

    def watch(self, module: CodeType) -> Callable[[], list[int] | None]:
        """The result gives the first lines of its functions that have run, or whose code has been looked at.

        That does not touch the code objects, which would make a forked process copy their pages.
        """
        self._modules.append(module)
        functions = [((code.co_filename, code.co_firstlineno), id(code)) for code in nested(module)]

        def first_lines() -> list[int] | None:
            used, has_run = self._used, self._has_run
            lines = (place[1] for place, address in functions if place in used or (has_run and has_run(address)))
            return sorted(lines) if self.is_known else None

        return first_lines

    def _monitor(self, monitoring: Any) -> None:
        def started(code: CodeType, _: int) -> Any:
            if code.co_name != "<module>":  # Its first line may be a function's too.
                self._used.add((code.co_filename, code.co_firstlineno))
            return monitoring.DISABLE

        if monitoring.get_tool(_TOOL):
            self.is_known = False
            return
        monitoring.use_tool_id(_TOOL, "crossrig")
        monitoring.register_callback(_TOOL, monitoring.events.PY_START, started)
        monitoring.set_events(_TOOL, monitoring.events.PY_START)

    def _audit_hook(self, lines: LineNumbers) -> Callable[[str, tuple[Any, ...]], None]:
        """Numba, torch.compile and cloudpickle take a function's code, and run it by other means."""
        used, referents, handlers = self._used, gc.get_referents, lines.handlers
        unseen = () if self._has_run else _CALLBACKS  # `sys.monitoring` reports nothing from within a callback.

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "object.__getattr__":
                if arguments[1] == "__code__" and _is_for_a_signature():
                    return
                if arguments[1] in _LEADING_TO_CODE:  # Asking for that here would call the hook again.
                    for code in referents(arguments[0]):
                        if type(code) is CodeType:
                            used.add((code.co_filename, code.co_firstlineno))
                lines.on_attribute(*arguments)
            elif event in unseen:
                self.is_known = False
            elif event in handlers:
                handlers[event](*arguments)

        return hook


def _is_for_a_signature() -> bool:
    """Whether the audit hook's caller wants only a function's parameters or flags, which are no part of its body.

    Decorators ask for those. This avoids `sys._getframe`, whose event would say that the whole stack has been seen.
    """
    try:
        raise LookupError
    except LookupError as error:  # This frame is given no name, which would make a cycle and keep its callers' locals.
        frame = gc.get_referents(error.__traceback__)[-1].f_back.f_back
    return bool(frame) and frame.f_globals is vars(inspect) and frame.f_code.co_name in _SIGNATURE_READERS


def _warmup_reader() -> Callable[[int], bool] | None:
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
    return lambda address: c_short.from_address(address + 2 * changed[0]).value != -8
