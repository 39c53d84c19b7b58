"""Listing a suite's files, or running each in a process that is forked from this one.

Only pytest is imported before the fork. So a file's session does for itself all that it needs: no module, cache or
fixture comes to it from another file, and its record is complete.
"""

from __future__ import annotations

import atexit
import gc
import importlib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .imports import Imports
from .markers import begin_session

_PASSED, _NO_TESTS = 0, 5
_USED_BY_PYTEST = ("pdb", "faulthandler", "getpass", "tomllib", "_pytest.junitxml", "_pytest.unittest", "execnet")
"""Every session would import these, after it has started."""


def main() -> None:
    """The first argument is a JSON file of what to do. Results are written beside it."""
    folder = Path(sys.argv[1]).parent
    request = json.loads(Path(sys.argv[1]).read_bytes())
    imports = Imports(request["root"], request["packages"]) if "files" in request else None
    sys.path.insert(0, os.path.dirname(sys.executable) if request["installed"] else os.getcwd())
    if imports:
        _Server(request, folder, imports).run()
    else:
        from .collection import Listing

        listing = Listing(str(folder / "report.xml"))
        status = _pytest(request["arguments"], folder, listing)
        is_usable = status in (_PASSED, _NO_TESTS) or "obstacle" in listing.found
        (folder / "listing.json").write_text(
            json.dumps(listing.found if is_usable else {"obstacle": "collecting fails"})
        )


def _pytest(arguments: list[str], folder: Path, plugin: object) -> int:
    import pytest

    # As under `python -m pytest`. Some libraries take a `__main__` with no file for an interactive session.
    sys.modules["__main__"].__file__ = program = os.path.join(pytest.__path__[0], "__main__.py")
    sys.argv = [program, f"--junitxml={folder / 'report.xml'}", *arguments]
    return int(pytest.main(sys.argv[1:], plugins=[plugin]))


class _Server:
    def __init__(self, request: dict[str, Any], folder: Path, imports: Imports) -> None:
        self._request, self._folder, self._imports = request, folder, imports
        self._running: dict[int, int] = {}
        self._statuses: dict[int, int] = {}
        self._failed: list[int] = []
        self._summary: str | None = None

    def run(self) -> None:
        atexit.register(self._write_summary)  # The first to be registered runs last.
        from . import collection

        for name in _USED_BY_PYTEST:
            with suppress(ImportError):
                importlib.import_module(name)
        gc.freeze()  # pytest collects garbage several times in each session.
        for number, (paths, heading) in enumerate(self._request["files"]):
            self._wait_until(self._request["workers"] - 1)
            if self._failed and self._request["stops_at_failure"]:
                break
            print(heading, flush=True)
            (self._folder / str(number)).mkdir()
            if not (child := os.fork()):
                self._become_session(number, collection.OnlyFiles(paths))
            self._running[child] = number
        self._wait_until(0)
        for number in self._failed:  # Last, since it is the end of a log that is shown.
            self._show_output(number)
        (self._folder / "statuses.json").write_text(json.dumps(self._statuses))

    def _wait_until(self, running: int) -> None:
        while len(self._running) > running:
            child, status = os.wait()
            number = self._running.pop(child)
            self._statuses[number] = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
            if self._statuses[number] in (_PASSED, _NO_TESTS):
                self._show_output(number)
            else:
                self._failed.append(number)

    def _show_output(self, number: int) -> None:
        sys.stdout.buffer.write((self._folder / f"{number}/output").read_bytes())
        sys.stdout.flush()

    def _become_session(self, number: int, plugin: object) -> NoReturn:
        begin_session(number)
        folder = self._folder / str(number)
        output = os.open(folder / "output", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        for variable, name in (("TMPDIR", "t"), ("TEST_TMPDIR", "u")):
            (folder / name).mkdir()
            os.environ[variable] = str(folder / name)
        self._summary = str(folder / "imports.json")
        self._imports.notice_forks()
        sys.exit(_pytest(self._request["arguments"], folder, plugin))

    def _write_summary(self) -> None:
        if self._summary and (summary := self._imports.summary()):
            with open(self._summary, "w") as stream:
                json.dump(summary, stream)
