"""The forms of a connection to another machine. That needs `sh`, `find`, `tar` and `sha256sum`, as Android 8 has."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from crossrig_tasks.program_api.transport.connection import Answer, hung
from crossrig_tasks.program_api.transport.remote_shell import dropped, run_script
from crossrig_tasks.program_api.transport.route import DeviceFault, Route

_SLOWEST_BYTES_A_SECOND = 500_000
_FOR_FILES = 20
"""Hashing or unpacking files may take this many times the patience."""
_LONGEST_COMMAND = 3000
"""Older versions of adb take no more than 4096 bytes."""
_LIST = r"""printf '%s\0' "$PWD"
find . ! -type d -exec sh -c 'for f; do
  printf "%s\0" "$f"; test -x "$f" && printf x; sha256sum <"$f"; printf "\0"
done' sh {} +"""


class RemoteConnection(ABC):
    def __init__(self, route: Route) -> None:
        self.route = route

    def ask(self, script: str, *, slow: bool = False) -> Answer:
        said = bytearray()
        status = run_script(
            self.route, self._shell, script, said.extend, self.route.patience * (_FOR_FILES if slow else 1)
        )
        return Answer(status, os.fsdecode(bytes(said)).replace("\r\n", "\n"))

    def place(self, name: str, files: Mapping[str, Path]) -> str:
        """The device says what it holds, so a file that was changed or removed there is sent again."""
        folder = shlex.quote(f"{self.route.folder}/{re.sub(r'[^A-Za-z0-9_.+,@]+', '-', name).strip('-.')}")
        folder, *fields = self._require(f"mkdir -p {folder} && cd {folder} || exit\n{_LIST}").split("\0")
        held = {path[2:]: "".join(state.split()[:1]) for path, state in zip(fields[:-1:2], fields[1::2])}  # noqa: B905
        changed = [path for path, source in files.items() if held.get(path) != _state(source)]
        for batch in _batches(sorted(held.keys() - (files.keys() - set(changed)))):
            self._require(f"cd {shlex.quote(folder)} && rm -f -- {batch}")
        if changed:
            self._send(folder, {path: files[path] for path in changed})
        print(f"Pushed {len(changed)} of {len(files)} files to {self.route.name}.", file=sys.stderr, flush=True)
        return folder

    def run(
        self, argv: Sequence[str], folder: str, variables: Mapping[str, str] | None = None, stdout: Path | None = None
    ) -> int:
        # An old adb mixes the two streams, so one that must stay clean goes through a file.
        printout = f"{folder}/.stdout"
        script = self._script(argv, folder, variables or {}) + (f" >{shlex.quote(printout)}" if stdout else "")
        status = run_script(self.route, self._shell, script, _pass_on)
        if stdout and not status:
            self.fetch(printout, stdout)
        return status

    def interact(self, argv: Sequence[str], folder: str, variables: Mapping[str, str]) -> int:
        """As `run`, with this program's standard streams. If they are a terminal, so are the command's."""
        terminal = sys.stdin.isatty() and sys.stdout.isatty()
        return subprocess.run(self._shell(self._script(argv, folder, variables), terminal=terminal)).returncode

    def _script(self, argv: Sequence[str], folder: str, variables: Mapping[str, str]) -> str:
        settings = [f"{name}={value}" for name, value in {**self.route.variables, **variables}.items()]
        steps = [f"mkdir -p {shlex.quote(folder)}", f"cd {shlex.quote(folder)}"]
        steps += [f"export {shlex.join(settings)}"] if settings else []
        pinning = ["taskset", f"{sum(1 << core for core in self.route.cores):x}"] if self.route.cores else []
        return " && ".join([*steps, shlex.join([*pinning, *argv])])

    @abstractmethod
    def fetch(self, there: str, here: Path) -> None: ...

    @abstractmethod
    def _shell(self, text: str, *, terminal: bool = False) -> Sequence[str]: ...

    @abstractmethod
    def _put(self, here: Path, there: str) -> None: ...

    def _send(self, folder: str, files: Mapping[str, Path]) -> None:
        with tempfile.NamedTemporaryFile() as parcel:
            with tarfile.open(fileobj=parcel, mode="w", format=tarfile.GNU_FORMAT) as archive:
                for path, source in files.items():
                    member = tarfile.TarInfo(path)
                    member.size, member.mode = source.stat().st_size, 0o755 if os.access(source, os.X_OK) else 0o644
                    member.mtime = 86400  # GNU tar warns of 0, and of a time that is ahead of the device's clock.
                    with open(source, "rb") as content:
                        archive.addfile(member, content)
            parcel.flush()
            self._put(Path(parcel.name), f"{folder}.tar")
        there, parcel_there = shlex.quote(folder), shlex.quote(f"{folder}.tar")
        emptied = "find . -depth -type d -exec rmdir {} + 2>/dev/null"  # A file may take a folder's place.
        self._require(f"cd {there} || exit; {emptied}; tar -xof {parcel_there}; s=$?; rm -f {parcel_there}; exit $s")

    def _require(self, script: str) -> str:
        answer = self.ask(script, slow=True)
        if answer.status:
            cause = answer.text.rpartition("\0")[2].strip()
            raise DeviceFault(f"Files cannot be placed in {self.route.folder} on {self.route.name}: {cause}")
        return answer.text

    def _size(self, there: str) -> int:
        answer = self.ask(f"wc -c <{shlex.quote(there)}")
        if answer.status:
            raise DeviceFault(f"{self.route.name} has no file {there}.")
        return int(answer.text)

    def _transfer(
        self, command: Sequence[str], size: int, source: IO[bytes] | None = None, sink: IO[bytes] | None = None
    ) -> None:
        seconds = self.route.patience + size / _SLOWEST_BYTES_A_SECOND
        try:
            done = subprocess.run(
                command,
                stdin=source or subprocess.DEVNULL,
                stdout=sink or subprocess.PIPE,
                stderr=subprocess.PIPE,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise hung(self.route, seconds) from None
        if done.returncode:
            raise dropped(self.route, (done.stdout or b"") + done.stderr)


class AdbConnection(RemoteConnection):
    def fetch(self, there: str, here: Path) -> None:
        self._transfer([*self.route.command, "pull", there, str(here.absolute())], self._size(there))

    def _shell(self, text: str, *, terminal: bool = False) -> Sequence[str]:
        return [*self.route.command, "shell", *(["-t"] if terminal else []), text]

    def _put(self, here: Path, there: str) -> None:
        self._transfer([*self.route.command, "push", str(here), there], here.stat().st_size)


class SshConnection(RemoteConnection):
    def fetch(self, there: str, here: Path) -> None:
        size = self._size(there)
        with tempfile.TemporaryFile() as sink, open(here, "wb") as copy:
            self._transfer(self._shell(f"cat {shlex.quote(there)}"), size, sink=sink)
            sink.seek(-size, os.SEEK_END)  # What comes earlier is a login script's.
            shutil.copyfileobj(sink, copy)

    def _shell(self, text: str, *, terminal: bool = False) -> Sequence[str]:
        client = ["-t" if terminal and word == "-T" else word for word in self.route.command]
        return [*client, f"exec sh -c {shlex.quote(text)}"]

    def _put(self, here: Path, there: str) -> None:
        with open(here, "rb") as source:
            self._transfer(self._shell(f"cat >{shlex.quote(there)}"), here.stat().st_size, source=source)


def _pass_on(data: bytes) -> None:
    sys.stderr.buffer.write(data)
    sys.stderr.flush()


def _state(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
    return ("x" if os.access(path, os.X_OK) else "") + digest.hexdigest()


def _batches(paths: Sequence[str]) -> Iterator[str]:
    batch = ""
    for word in map(shlex.quote, paths):
        if batch and len(batch) + len(word) > _LONGEST_COMMAND:
            yield batch
            batch = ""
        batch += f" {word}"
    if batch:
        yield batch
