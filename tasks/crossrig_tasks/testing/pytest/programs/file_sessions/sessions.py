"""Listing a suite's files, and then running each that the recorder chooses as a session in a forked process.

The fork comes when pytest has loaded its plugins and the first `conftest.py` files, which every session would do alike.
If that has left something that sessions cannot share, such as a thread or a file, the fork comes before pytest starts.
Either way, no module, cache or fixture comes to a file from another, and so its record is complete.
"""

from __future__ import annotations

import atexit
import gc
import importlib
import json
import os
import posix  # A conftest.py may replace functions of `os`.
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .forking import Forker, has_other_threads
from .imports import Imports
from .markers import begin_stage

_PASSED, _NO_TESTS = 0, 5
_USED_BY_PYTEST = ("pdb", "faulthandler", "getpass", "tomllib", "_pytest.junitxml", "_pytest.unittest", "execnet")
"""Every session would import these, after it has started."""


def main() -> None:
    """The first argument is a JSON file of what to do. The plan is read beside it, and results are written there."""
    request = json.loads(Path(sys.argv[1]).read_bytes())
    imports = Imports(request["root"], request["packages"])
    sys.path.insert(0, os.path.dirname(sys.executable) if request["installed"] else os.getcwd())
    _Server(request["arguments"], Path(sys.argv[1]).parent, imports).run()


class _Server:
    def __init__(self, arguments: list[str], folder: Path, imports: Imports) -> None:
        self._arguments, self._folder, self._imports = arguments, folder, imports
        self._log = os.dup(1)
        self._forker = Forker(folder / "output")
        self._running: dict[int, int] = {}
        self._statuses: dict[int, int] = {}
        self._failed: list[int] = []
        self._listing: Any = None
        self._session: Path | None = None

    def run(self) -> NoReturn:
        atexit.register(self._write_summary)  # The first to be registered runs last.
        from . import collection

        for name in _USED_BY_PYTEST:
            with suppress(ImportError):
                importlib.import_module(name)
        gc.freeze()  # pytest collects garbage several times in each session.
        if not (child := self._imports.unnoticed(posix.fork)):
            begin_stage("start")
            self._pytest(self._list_and_serve)
        posix.waitpid(child, 0)
        plan = self._plan()
        if plan["shares_start"] or not plan["files"]:
            posix._exit(0)
        posix.ftruncate(1, 0)  # Each session will say it again.
        paths = self._serve(plan)
        self._pytest(lambda: collection.OnlyFiles(paths, self._report))

    @property
    def _report(self) -> str:
        return str((self._session or self._folder) / "report.xml")

    def _pytest(self, on_start: Callable[[], object]) -> NoReturn:
        import pytest

        from .collection import Start

        # As under `python -m pytest`. Some libraries take a `__main__` with no file for an interactive session.
        sys.modules["__main__"].__file__ = program = os.path.join(pytest.__path__[0], "__main__.py")
        sys.argv = [program, f"--junitxml={self._report}", *self._arguments]
        status = int(pytest.main(sys.argv[1:], plugins=[Start(on_start)]))
        if self._listing:
            is_usable = status in (_PASSED, _NO_TESTS) or "obstacle" in self._listing.found
            found = self._listing.found if is_usable else {"obstacle": "collecting fails"}
            (self._folder / "listing.json").write_text(json.dumps(found))
        sys.exit(status)

    def _list_and_serve(self) -> object:
        """Returns in the process that lists, and in that of each session, with the plugin for that."""
        from .collection import Listing, OnlyFiles

        gc.collect()
        gc.freeze()
        if not self._forker.can_fork():
            self._forker.move_to(self._folder / "list")
        elif child := self._fork("list"):
            posix.waitpid(child, 0)
            if has_other_threads() or not (plan := self._plan("forked"))["shares_start"]:
                posix._exit(0)
            return OnlyFiles(self._serve(plan), self._report)
        begin_stage("list")
        self._listing = Listing(self._report)
        return self._listing

    def _fork(self, name: str) -> int:
        return self._imports.unnoticed(lambda: self._forker.fork(self._folder / name))

    def _plan(self, *how: str) -> dict[str, Any]:
        """The recorder writes it when it first sees this stage."""
        begin_stage("-".join(["plan", *how]))
        plan: dict[str, Any] = json.loads((self._folder / "plan.json").read_bytes())
        return plan

    def _serve(self, plan: dict[str, Any]) -> list[str]:
        """Returns only in a session's process, with its files."""
        for number, (paths, heading) in enumerate(plan["files"]):
            self._wait_until(plan["workers"] - 1)
            if self._failed and plan["stops_at_failure"]:
                break
            self._say(os.fsencode(f"{heading}\n"))
            if not (child := self._fork(str(number))):
                begin_stage(str(number))
                posix.close(self._log)
                self._session = self._folder / str(number)
                return list(paths)
            self._running[child] = number
        self._wait_until(0)
        for number in self._failed:  # Last, since it is the end of a log that is shown.
            self._show_output(number)
        (self._folder / "statuses.json").write_text(json.dumps(self._statuses))
        posix._exit(0)  # The sessions have run whatever is to be run at exit.

    def _wait_until(self, running: int) -> None:
        while len(self._running) > running:
            child, status = posix.wait()
            number = self._running.pop(child)
            self._statuses[number] = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
            if self._statuses[number] in (_PASSED, _NO_TESTS):
                self._show_output(number)
            else:
                self._failed.append(number)

    def _show_output(self, number: int) -> None:
        self._say((self._folder / f"{number}/output").read_bytes())

    def _say(self, text: bytes) -> None:
        while text:
            text = text[posix.write(self._log, text) :]

    def _write_summary(self) -> None:
        if self._session and (summary := self._imports.summary()):
            with open(self._session / "imports.json", "w") as stream:
                stream.write(json.dumps(summary))
