"""Observations: facts about files and commands that were true once, and are quick to check again.

The fast path imports this, so it uses only modules that Python has loaded by then, or that load in no time.
"""

import hashlib
import marshal
import os
import select
import stat
import time

from crossrig.files.stamps import NO_LISTING, Listing, list_folder, stamp_of
from crossrig.model.content import Stamp

Observation = tuple[int, str, object]
"""Its kind, its subject, and what was seen. Paths are relative to the root, or absolute."""
Observations = tuple[Observation, ...]

FILES, OUTPUTS, FOLDER, ABSENT, PATH, COMMAND = range(6)
UNKNOWN_STAMP: Stamp = (0, 0, -1, 0)
"""No file has it."""
_COMMAND_SECONDS = 5
_SIGKILL = 9


def files_observation(stamps: dict[str, Stamp], kind: int = FILES) -> Observation:
    """The paths are all relative, or all absolute."""
    return kind, "\0".join(stamps), _encode(list(stamps.values()))


def stamps_in(observation: Observation) -> dict[str, Stamp]:
    _, paths, stamps = observation
    return dict(zip(paths.split("\0"), marshal.loads(stamps), strict=True))  # type: ignore[arg-type]


def folder_observation(folder: str, stamp: Stamp | None, listing: Listing) -> Observation:
    """It holds while the names do. The stamp only saves listing them."""
    return FOLDER, folder, (stamp, _spell(listing))


def absent_observation(paths: list[str]) -> Observation:
    """The paths are all relative, or all absolute."""
    return ABSENT, "\0".join(paths), None


def command_observation(folder: str, argv: tuple[str, ...], printed: bytes, code: int | None) -> Observation:
    """With a `code`, `printed` is both its streams. Without one, only its standard output counts."""
    return COMMAND, "\0".join((folder, *argv)), (code, hashlib.sha256(printed).digest())


def describe_path(path: str) -> tuple[object, Stamp | None] | None:
    """What is at a path, or behind a link there, with the stamp of what is not a folder."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISLNK(status.st_mode):
        return None, None if stat.S_ISDIR(status.st_mode) else stamp_of(status)
    leads_to = (os.readlink(path), os.path.realpath(path), os.path.isdir(path))
    return leads_to, stamp_of(os.stat(path)) if os.path.isfile(path) else None


def holds(observation: Observation, prefix: str) -> bool:
    """`prefix` is the root with a slash, or nothing if that is the current folder."""
    kind, subject, seen = observation
    if prefix and not subject.startswith("/"):
        subject = prefix + subject.replace("\0", "\0" + prefix)
    try:
        if kind <= OUTPUTS:
            return _encode(list(map(stamp_of, map(os.lstat, subject.split("\0"))))) == seen
        if kind == FOLDER:
            return _has_names(subject or ".", *seen)  # type: ignore[misc]
        if kind == ABSENT:
            return not any(map(os.path.lexists, subject.split("\0")))
        if kind == PATH:
            return describe_path(subject) == seen
        return _prints_the_same(subject.split("\0"), *seen)  # type: ignore[misc]
    except OSError:
        return False


def _encode(stamps: list[Stamp]) -> bytes:
    return marshal.dumps(stamps, 2)  # Later versions spell equal values differently, if they share an object.


def _spell(listing: Listing) -> str:
    return "\0".join(map("/".join, listing))


def _has_names(folder: str, stamp: Stamp | None, names: str) -> bool:
    try:
        return stamp_of(os.stat(folder)) == stamp or _spell(list_folder(folder)) == names
    except (FileNotFoundError, NotADirectoryError):
        return names == _spell(NO_LISTING)


def _prints_the_same(words: list[str], code: int | None, digest: bytes) -> bool:
    """`words` are a folder and a command. Importing `subprocess` would take longer than most commands do."""
    script = 'cd "$0" && exec "$@" </dev/null ' + ("2>/dev/null" if code is None else "2>&1")
    reader, writer = os.pipe()
    printed, ended = hashlib.sha256(), False
    try:
        try:
            to_pipe = [(os.POSIX_SPAWN_DUP2, writer, 1)]
            process = os.posix_spawn("/bin/sh", ["sh", "-c", script, *words], os.environ, file_actions=to_pipe)
        finally:
            os.close(writer)
        deadline, poller = time.monotonic() + _COMMAND_SECONDS, select.poll()
        poller.register(reader, select.POLLIN)
        while not ended and (left := deadline - time.monotonic()) > 0 and poller.poll(left * 1000):
            printed.update(chunk := os.read(reader, 1 << 20))
            ended = not chunk
    finally:
        os.close(reader)
    if not ended:
        os.kill(process, _SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    return ended and code in (None, status) and printed.digest() == digest
