"""A task's files on another machine, laid out as they are in the workspace."""

from __future__ import annotations

import fnmatch
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crossrig_tasks.program_api.transport.connection import Connection

_ANSWERS = (
    "XML_OUTPUT_FILE",
    "TEST_SHARD_STATUS_FILE",
    "TEST_PREMATURE_EXIT_FILE",
    "CROSSRIG_BENCHMARK_JSON",
    "BENCHMARK_OUT",
)
_TOLD = ("TZ", "TEST_TARGET", "TEST_WORKSPACE", "TEST_TIMEOUT", "*TEST_SHARD_*", "*TEST_TOTAL_SHARDS", *_ANSWERS)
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
        temporary = f"{self.root_there}/.tmp"
        told = {name: self.there(value) for name, value in {**forwarded(_TOLD), **variables}.items()}
        told |= {"CROSSRIG_ROOT": self.root_there, "TMPDIR": temporary, "TEST_TMPDIR": temporary}
        if self.libraries and self._link.route.transport == "adb":  # What is built for Android has no RPATH.
            folders = (os.path.join(self.root_there, folder) for folder in self.libraries)
            told["LD_LIBRARY_PATH"] = ":".join(filter(None, [told.get("LD_LIBRARY_PATH"), *folders]))
        answers = {name: told[name] for name in _ANSWERS if name in told}
        self._link.ask(shlex.join(["mkdir", "-p", temporary, *map(os.path.dirname, answers.values())]))
        status = self._link.run(list(map(self.there, argv)), self.there(os.getcwd()), told, stdout)
        for name, path in answers.items():
            if not self._link.ask(shlex.join(["test", "-f", path])).status:
                self._link.fetch(path, Path(os.environ[name]))
        return status


def forwarded(patterns: Sequence[str]) -> dict[str, str]:
    """The variables that these patterns name, but for those that one names after a "!"."""
    names = {name for pattern in patterns for name in fnmatch.filter(os.environ, pattern)}
    hidden = {name for pattern in patterns if pattern[0] == "!" for name in fnmatch.filter(names, pattern[1:])}
    return {name: os.environ[name] for name in sorted(names - hidden)}
