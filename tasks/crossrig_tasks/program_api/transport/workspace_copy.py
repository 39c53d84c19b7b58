"""A task's files on another machine, laid out as they are in the workspace."""

from __future__ import annotations

import fnmatch
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.remote import RemoteConnection

_ANSWERS = (
    "XML_OUTPUT_FILE",
    "TEST_SHARD_STATUS_FILE",
    "TEST_PREMATURE_EXIT_FILE",
    "CROSSRIG_BENCHMARK_JSON",
    "BENCHMARK_OUT",
)
_FILTERS = ("TESTBRIDGE_TEST_ONLY", "GTEST_FILTER", "*TEST_SHARD_*", "*TEST_TOTAL_SHARDS")
_TOLD = ("TZ", "TEST_TARGET", "TEST_WORKSPACE", "TEST_TIMEOUT", *_FILTERS, *_ANSWERS)
_SHARED_LIBRARY = re.compile(r".+\.so(\.\d+)*")


class WorkspaceCopy:
    def __init__(self, connection: Connection, root_there: str, libraries: Sequence[str] = ()) -> None:
        self._link = connection
        self._root = os.environ["CROSSRIG_ROOT"]
        self.root_there = root_there
        self.libraries = libraries
        """The folders that hold shared libraries, relative to the root."""

    @classmethod
    def send(cls, connection: Connection, name: str, paths: Iterable[str]) -> WorkspaceCopy:
        """`paths` are relative to the root. Links go as the files that they lead to."""
        root = os.environ["CROSSRIG_ROOT"]
        files = {path: Path(root, path) for path in paths if Path(root, path).is_file()}
        libraries = {os.path.dirname(path) for path in files if _SHARED_LIBRARY.fullmatch(os.path.basename(path))}
        return cls(connection, connection.place(name, files), sorted(libraries))

    def there(self, text: str) -> str:
        """Text with each path in the workspace turned into the device's."""
        return self.root_there if text == self._root else text.replace(f"{self._root}/", f"{self.root_there}/")

    def run(self, argv: Sequence[str], variables: Mapping[str, str], stdout: Path | None = None) -> int:
        """In the folder that matches the current one. A test's or a benchmark's report comes back."""
        told = self._prepare(variables)
        status = self._link.run(list(map(self.there, argv)), self.there(os.getcwd()), told, stdout)
        for name in _ANSWERS:
            if name in told and not self._link.ask(shlex.join(["test", "-f", told[name]])).status:
                self._link.fetch(told[name], Path(os.environ[name]))
        return status

    def interact(self, argv: Sequence[str], variables: Mapping[str, str]) -> int:
        """As `run`, with this program's standard streams."""
        assert isinstance(self._link, RemoteConnection)
        return self._link.interact(list(map(self.there, argv)), self.there(os.getcwd()), self._prepare(variables))

    def _prepare(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Gives a command's variables, and makes the folders that they name."""
        temporary = f"{self.root_there}/.tmp"
        told = {name: self.there(value) for name, value in {**_matching(_TOLD), **variables}.items()}
        told |= {"CROSSRIG_ROOT": self.root_there, "TMPDIR": temporary, "TEST_TMPDIR": temporary}
        folders = [told.get("LD_LIBRARY_PATH"), self.there(os.environ.get("CROSSRIG_LIBRARY_PATH", ""))]
        if self._link.route.transport == "adb":  # What is built for Android has no RPATH.
            folders += (os.path.join(self.root_there, folder) for folder in self.libraries)
        if any(folders):
            told["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
        answers = (os.path.dirname(told[name]) for name in _ANSWERS if name in told)
        self._link.ask(shlex.join(["mkdir", "-p", temporary, *answers]))
        return told


def forwarded() -> dict[str, str]:
    """The task's own variables, which go with its commands."""
    return _matching(os.environ.get("CROSSRIG_FORWARD", "").split())


def _matching(patterns: Sequence[str]) -> dict[str, str]:
    """The variables that these patterns name, but for those that one names after a "!"."""
    names = {name for pattern in patterns for name in fnmatch.filter(os.environ, pattern)}
    hidden = {name for pattern in patterns if pattern[0] == "!" for name in fnmatch.filter(names, pattern[1:])}
    return {name: os.environ[name] for name in sorted(names - hidden)}
