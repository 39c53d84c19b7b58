"""The launcher for another machine: sends the task's files there once, and runs one program."""

from __future__ import annotations

import fcntl
import hashlib
import io
import json
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import without_test_protocol
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.workspace_copy import WorkspaceCopy, forwarded

_SHELLS_OWN = ("_", "PWD", "OLDPWD", "SHLVL", "PATH", "LC_CTYPE", "CROSSRIG_LAUNCHED", "CROSSRIG_LAUNCHER")
_NEEDED = ("CROSSRIG_DEVICE", "CROSSRIG_ROOT", "CROSSRIG_LIBRARY_PATH", "RUNFILES_MANIFEST_FILE", "SSH_AUTH_SOCK")
_BUILD_ONLY = {"CMakeFiles", "Testing"}


def remote_command(folder: Path, folders: Sequence[Path], without: Path | None, under: Sequence[str]) -> list[str]:
    going = forwarded()
    settings = {
        "name": os.environ["CROSSRIG_DEVICE_FOLDER"],
        "folders": [str(one.absolute()) for one in folders],
        "without": without and str(without.absolute()),
        "under": under,
        "usual": {name: _digest(value) for name, value in without_test_protocol().items() if name not in going},
        # A test runner may clear the environment.
        "needed": {name: value for name, value in os.environ.items() if name in _NEEDED or name.startswith("ADB_")},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    return [sys.executable, "-I", os.environ["CROSSRIG_PROGRAM"], __name__, str(folder)]


def _digest(value: str) -> str:
    """It may be a secret, and is written to a file."""
    return hashlib.sha256(os.fsencode(value)).hexdigest()


def _files(settings: dict[str, Any]) -> Iterator[str]:
    root = os.environ["CROSSRIG_ROOT"]
    without = os.path.relpath(settings["without"], root) + "/" if settings["without"] else "/"
    yield from (path for path in input_paths() if not path.startswith(without))
    for folder in map(Path, settings["folders"]):
        for path in folder.rglob("*"):
            if path.suffix != ".o" and _BUILD_ONLY.isdisjoint(path.relative_to(folder).parts):
                yield os.path.relpath(path, root)


def _sent(connection: Connection, folder: Path, settings: dict[str, Any], program: str) -> WorkspaceCopy:
    """The files are sent again for a program that has been built since."""
    record = folder / "sent.json"
    with open(folder / "settings.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if record.exists() and not (os.path.exists(program) and os.path.getctime(program) > record.stat().st_mtime):
            return WorkspaceCopy(connection, *json.loads(record.read_bytes()))
        copy = WorkspaceCopy.send(connection, settings["name"], _files(settings))
        record.write_text(json.dumps([copy.root_there, copy.libraries]))
        return copy


def _is_redirected() -> bool:
    """As in a pipeline. Otherwise its output can be mixed, which leaves room for a heartbeat and its exit status."""
    return not (stat.S_ISCHR(os.fstat(0).st_mode) and os.path.sameopenfile(1, 2))


def main() -> None:
    folder, argv = Path(sys.argv[1]), sys.argv[2:]
    settings = json.loads((folder / "settings.json").read_bytes())
    # What differs from the task's own variables was set for this test.
    variables = {
        name: value
        for name, value in os.environ.items()
        if settings["usual"].get(name) != _digest(value) and name not in _SHELLS_OWN and name.isidentifier()
    }
    os.environ.update(settings["needed"])
    with connect_to_device() as connection:
        if _is_redirected():
            with redirect_stderr(io.StringIO()):
                copy = _sent(connection, folder, settings, argv[0])
            sys.exit(copy.interact([*settings["under"], *argv], variables))
        sys.exit(_sent(connection, folder, settings, argv[0]).run([*settings["under"], *argv], variables))


if __name__ == "__main__":
    main()
