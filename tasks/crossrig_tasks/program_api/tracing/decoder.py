"""From a system call that a stopped thread is about to make, to the accesses that it amounts to."""

from __future__ import annotations

import os
import re
import socket
import stat
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from crossrig_tasks.program_api.tracing import accesses as kinds
from crossrig_tasks.program_api.tracing.accesses import LINK, LIST, MOVE, PROBE, READ, STAT, WRITE, CannotRecord
from crossrig_tasks.program_api.tracing.path_resolution import Resolver
from crossrig_tasks.program_api.tracing.ptrace import Memory
from crossrig_tasks.program_api.tracing.system_calls import Call

Found = Iterator[tuple[str, str]]
"""The kind and the path of each access."""

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_INTERPRETER = re.compile(rb"#![ \t]*([^ \t\n\0]+)")
_MOST_INTERPRETERS = 5
_SYSTEM_SOCKETS = ("/run/nscd/", "/var/run/nscd/", "/run/systemd/", "/dev/log", "/var/lib/sss/")
"""The C library asks these for users and hosts, or logs to them. They read nothing of a workspace."""


class Decoder:
    """Its methods raise OSError if the thread has gone, or may not be inspected."""

    def __init__(self) -> None:
        self._memory = Memory()
        self._resolver = Resolver()
        self._thread = 0
        self._arguments: Sequence[int] = ()

    def decode(self, thread: int, name: str, call: Call, arguments: Sequence[int]) -> Found:
        self._thread, self._arguments = thread, arguments
        if call.action == "hide":
            return iter([(kinds.UNKNOWN, f"it calls {name}")])
        action: Callable[[Call], Found] = getattr(self, f"_{call.action}")
        return action(call)

    def command(self, call: Call) -> tuple[str, ...]:
        """The arguments of the `execve` that was just decoded."""
        return self._memory.strings(self._thread, self._arguments[call.paths[0][1] + 1])

    def mapped_files(self, thread: int) -> Found:
        """After `execve`. The kernel itself opens the dynamic loader, and the interpreter that binfmt_misc names."""
        with open(f"/proc/{thread}/maps", "rb") as maps:
            paths = {line.partition(b" /")[2] for line in maps.read().splitlines()}
        return ((READ, "/" + os.fsdecode(path)) for path in sorted(paths) if path)

    def _open(self, call: Call, flags: int | None = None) -> Found:
        flags = self._flags(call) if flags is None else flags
        is_new = bool(flags & os.O_CREAT and flags & os.O_EXCL)
        for path in self._paths(call):
            found, passed = self._resolve(path, follow=not (flags & os.O_NOFOLLOW or is_new))
            yield from passed
            if flags & (os.O_PATH | os.O_DIRECTORY):
                yield STAT, found
                continue
            yield PROBE if flags & os.O_TRUNC or is_new else STAT if flags & os.O_WRONLY else READ, found
            if flags & (os.O_WRONLY | os.O_RDWR | os.O_TRUNC) or (flags & os.O_CREAT and not os.path.lexists(found)):
                yield from _writing(WRITE, found)

    def _open_how(self, call: Call) -> Found:
        flags, _, resolve = struct.unpack("3Q", self._memory.read(self._thread, self._flags(call), 24).ljust(24, b"\0"))
        if resolve & 0x10:
            yield kinds.UNKNOWN, "it calls openat2 with RESOLVE_IN_ROOT"
        yield from self._open(call, flags)

    def _execute(self, call: Call) -> Found:
        path = next(self._paths(call), None)
        for _ in range(_MOST_INTERPRETERS):
            if path is None:
                return
            found, passed = self._resolve(path, follow=True)
            yield from (*passed, (READ, found))
            if _gains_privileges(found):
                raise CannotRecord(f"{found} needs privileges that a traced program does not get", started=True)
            path = self._absolute(_AT_FDCWD, name) if (name := _interpreter(found)) else None

    def _stat(self, call: Call) -> Found:
        return self._each(call, STAT)

    def _probe(self, call: Call) -> Found:
        return self._each(call, PROBE)

    def _list(self, call: Call) -> Found:
        if (folder := self._descriptor(_as_int(self._arguments[0]))).startswith("/"):
            yield LIST, folder

    def _create(self, call: Call) -> Found:
        for kind, path in self._each(call, PROBE):
            yield kind, path
            if kind == PROBE and not os.path.lexists(path):
                yield from _writing(WRITE, path)

    def _link(self, call: Call) -> Found:
        yield from self._each(call._replace(paths=call.paths[:1], follows=True), READ)
        yield from self._create(call._replace(paths=call.paths[1:]))

    def _remove(self, call: Call) -> Found:
        for found, passed in self._resolved(call):
            yield from (*passed, (PROBE, found))
            if _is_folder(found):
                self._resolver.forget()
                yield LIST, found
            if os.path.lexists(found):
                yield from _writing(WRITE, found)

    def _move(self, call: Call) -> Found:
        for at, (found, passed) in enumerate(self._resolved(call)):
            yield from (*passed, (READ if at == 0 else PROBE, found), *_writing(MOVE, found))
            if _is_folder(found):
                self._resolver.forget()

    def _change(self, call: Call) -> Found:
        for found, passed in self._resolved(call):
            yield from (*passed, (STAT, found), *_writing(WRITE, found))

    def _connect(self, call: Call) -> Found:
        name = self._address()
        if not name.startswith("/"):
            yield from [(kinds.CONNECT, name)] if name else ()
        elif not name.startswith(_SYSTEM_SOCKETS):
            found, passed = self._resolve(name, follow=True)
            yield from (*passed, (PROBE, found))
            if os.path.exists(found):
                yield kinds.CONNECT, found

    def _bind(self, call: Call) -> Found:
        if (name := self._address()).startswith("/"):
            name, passed = self._resolve(name, follow=False)
            yield from (*passed, (PROBE, name), *_writing(WRITE, name))
        if name:
            yield kinds.SERVE, name

    def _trace(self, call: Call) -> Found:
        raise CannotRecord("a program uses ptrace itself, as LeakSanitizer and debuggers do", started=True)

    def _address(self) -> str:
        """Empty for a family through which only the kernel is reached."""
        data = self._memory.read(self._thread, self._arguments[1], min(self._arguments[2] & 0xFFFF, 110))
        family = int.from_bytes(data[:2], "little")
        if family in (socket.AF_INET, socket.AF_INET6):
            return f"port {int.from_bytes(data[2:4], 'big')}"
        if family != socket.AF_UNIX or not data[2:]:
            return ""
        if data[2] == 0:
            return "@" + os.fsdecode(data[3:].rstrip(b"\0"))
        return self._absolute(_AT_FDCWD, os.fsdecode(data[2:].partition(b"\0")[0])) or ""

    def _each(self, call: Call, kind: str) -> Found:
        follow = call.follows and not self._flags(call) & _AT_SYMLINK_NOFOLLOW
        for path in self._paths(call):
            if path.startswith(kinds.MARKER_PREFIX):
                yield kinds.MARK, path[len(kinds.MARKER_PREFIX) :]
                continue
            found, passed = self._resolve(path, follow=follow)
            yield from passed
            if follow or not os.path.islink(found):
                yield kind, found

    def _resolved(self, call: Call) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        follow = call.follows and not self._flags(call) & _AT_SYMLINK_NOFOLLOW
        return (self._resolve(path, follow=follow) for path in self._paths(call))

    def _resolve(self, path: str, *, follow: bool) -> tuple[str, list[tuple[str, str]]]:
        found, passed = self._resolver.resolve(path, self._thread, follow=follow)
        return found, passed if follow else [*passed, (LINK, found)]

    def _flags(self, call: Call) -> int:
        return 0 if call.flags is None else self._arguments[call.flags]

    def _paths(self, call: Call) -> Iterator[str]:
        """An empty one stands for a descriptor, whose file was recorded when it was opened."""
        for folder, text in call.paths:
            if name := self._memory.string(self._thread, self._arguments[text]):
                descriptor = _AT_FDCWD if folder is None else _as_int(self._arguments[folder])
                if path := self._absolute(descriptor, name):
                    yield path

    def _absolute(self, descriptor: int, name: str) -> str | None:
        if name.startswith("/"):
            return name
        folder = self._descriptor(descriptor)
        return f"{folder.rstrip('/')}/{name}" if folder.startswith("/") else None

    def _descriptor(self, number: int) -> str:
        try:
            return os.readlink(f"/proc/{self._thread}/" + ("cwd" if number == _AT_FDCWD else f"fd/{number}"))
        except FileNotFoundError:  # It is not open, so the call fails.
            return ""


def _writing(kind: str, path: str) -> Found:
    yield PROBE, os.path.dirname(path)
    yield kind, path


def _as_int(argument: int) -> int:
    """The upper half of a C `int`'s register may hold anything."""
    return (argument + 0x80000000) % (1 << 32) - 0x80000000


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _interpreter(program: str) -> str | None:
    with suppress(OSError):
        if os.path.isfile(program):
            with open(program, "rb", buffering=0) as stream:
                found = _INTERPRETER.match(stream.read(256))
            return os.fsdecode(found[1]) if found else None
    return None


def _gains_privileges(program: str) -> bool:
    with suppress(OSError):
        status = os.stat(program)
        if status.st_mode & stat.S_ISUID and status.st_uid != os.geteuid():
            return True
        if status.st_mode & stat.S_ISGID and status.st_gid != os.getegid() and stat.S_ISREG(status.st_mode):
            return True
        return os.geteuid() != 0 and bool(os.getxattr(program, "security.capability"))
    return False
