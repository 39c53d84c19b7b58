"""The interface to a device, and its implementation for this machine and for emulators."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Protocol

from crossrig_tasks.program_api.transport.route import DeviceFault, Route


class Answer(NamedTuple):
    status: int
    text: str


class Connection(Protocol):
    """A connection to a device. Each method raises DeviceFault if the device hangs or the connection drops."""

    route: Route

    def ask(self, script: str) -> Answer:
        """Run a short `sh` script beside the device's programs, and give all that it printed."""

    def place(self, name: str, files: Mapping[str, Path]) -> str:
        """Have exactly these files, by relative path, in a folder on the device. Returns that folder."""

    def run(
        self, argv: Sequence[str], folder: str, variables: Mapping[str, str] | None = None, stdout: Path | None = None
    ) -> int:
        """Run one of the device's programs, and return its status as a shell would. `stdout` is a file here."""

    def fetch(self, there: str, here: Path) -> None:
        """Copy a file from the device."""


class LocalConnection:
    """This machine, or with `route.command`, an emulator on it."""

    def __init__(self, route: Route) -> None:
        self.route = route

    def ask(self, script: str) -> Answer:
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", script],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=self.route.patience,
            )
        except subprocess.TimeoutExpired:
            raise hung(self.route, self.route.patience) from None
        return Answer(done.returncode, done.stdout.decode(errors="replace"))

    def place(self, name: str, files: Mapping[str, Path]) -> str:
        folder = tempfile.mkdtemp()  # In the task's own TMPDIR.
        for path, source in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).symlink_to(source.absolute())
        return folder

    def run(
        self, argv: Sequence[str], folder: str, variables: Mapping[str, str] | None = None, stdout: Path | None = None
    ) -> int:
        command, variables = [*self.route.command, *argv], {**os.environ, **self.route.variables, **(variables or {})}
        with ExitStack() as files:
            printout = files.enter_context(open(stdout, "wb")) if stdout else None
            try:
                status = subprocess.run(command, cwd=folder, env=variables, stdout=printout).returncode
            except OSError as error:
                raise DeviceFault(f'{self.route.name} cannot start "{command[0]}": {error.strerror}.') from None
        return status if status >= 0 else 128 - status

    def fetch(self, there: str, here: Path) -> None:
        shutil.copyfile(there, here)


def hung(route: Route, seconds: float) -> DeviceFault:
    return DeviceFault(f"{route.name} has hung: it did not answer for {seconds:.0f}s.")
