"""The calls of ptrace and seccomp, which Python does not wrap."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
import struct

from crossrig_tasks.program_api.tracing.system_calls import Architecture, Fstat, seccomp_filter

FORK, VFORK, CLONE, EXEC, SECCOMP, STOP = 1, 2, 3, 4, 7, 128
"""The PTRACE_EVENT_ constants."""
ALL_THREADS = 0x40000000
"""__WALL, for `waitpid`."""

_CONT, _GETEVENTMSG, _SEIZE, _LISTEN, _GET_SYSCALL_INFO = 7, 0x4201, 0x4206, 0x4208, 0x420E
_EXITKILL = 1 << 20
_SET_NO_NEW_PRIVS, _SET_MODE_FILTER, _FLAG_SPEC_ALLOW = 38, 1, 4
_SYSCALL_INFO = struct.Struct("4xI16x7Q")
_PAGE = 4096
_UNTAGGED = (1 << 56) - 1


@functools.cache
def _libc() -> ctypes.CDLL:
    libc, word = ctypes.CDLL(None, use_errno=True), ctypes.c_ulong
    libc.ptrace.argtypes = libc.syscall.argtypes = [word] * 4
    libc.prctl.argtypes = [word] * 5
    libc.process_vm_readv.argtypes = [word] * 6
    libc.ptrace.restype = libc.syscall.restype = libc.process_vm_readv.restype = ctypes.c_long
    return libc


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def install_filter(architecture: Architecture, fstat: Fstat | None = None) -> None:
    """In the process to be traced. Without SPEC_ALLOW, kernels before 5.16 would slow its every memory access."""
    program = seccomp_filter(architecture, fstat)
    instructions = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(struct.pack("HP", len(program) // 8, ctypes.addressof(instructions)))
    _checked(_libc().prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _checked(_libc().syscall(architecture.seccomp, _SET_MODE_FILTER, _FLAG_SPEC_ALLOW, ctypes.addressof(header)))


class Tracer:
    """Its methods raise OSError: ProcessLookupError if the thread has been killed meanwhile."""

    def __init__(self) -> None:
        self._ptrace = _libc().ptrace
        self._buffer = ctypes.create_string_buffer(_SYSCALL_INFO.size)
        self._address = ctypes.addressof(self._buffer)

    def seize(self, process: int) -> None:
        """Trace it and its descendants. They are killed if this process ends."""
        options = sum(1 << event for event in (FORK, VFORK, CLONE, EXEC, SECCOMP)) | _EXITKILL
        _checked(self._ptrace(_SEIZE, process, 0, options))

    def resume(self, thread: int, signal: int = 0) -> None:
        _checked(self._ptrace(_CONT, thread, 0, signal))

    def leave_stopped(self, thread: int) -> None:
        """Until it is sent SIGCONT."""
        _checked(self._ptrace(_LISTEN, thread, 0, 0))

    def other_thread(self, thread: int) -> int:
        """The thread that it has just started, or the id that it had before `execve`."""
        _checked(self._ptrace(_GETEVENTMSG, thread, 0, self._address))
        return int(struct.unpack_from("Q", self._buffer)[0])

    def system_call(self, thread: int) -> tuple[int, ...]:
        """Its architecture, its number and its six arguments."""
        _checked(self._ptrace(_GET_SYSCALL_INFO, thread, _SYSCALL_INFO.size, self._address))
        return _SYSCALL_INFO.unpack_from(self._buffer)

    def instruction(self) -> int:
        """The address after the one that made the last `system_call`."""
        return int(struct.unpack_from("8xQ", self._buffer)[0])


class Memory:
    """Reads a traced thread's. An address that is not mapped holds nothing, as the call then fails."""

    def __init__(self) -> None:
        self._read = _libc().process_vm_readv
        self._buffer = ctypes.create_string_buffer(_PAGE)
        self._vectors = (ctypes.c_ulong * 4)(ctypes.addressof(self._buffer), _PAGE)
        self._local = ctypes.addressof(self._vectors)
        self._is_refused = False
        """Docker 20.10 allows ptrace, but not `process_vm_readv`. Reading through /proc is slower."""

    def read(self, thread: int, address: int, size: int) -> bytes:
        if not self._is_refused:
            self._vectors[2], self._vectors[3] = address, size
            if (count := self._read(thread, self._local, 1, self._local + 16, 1, 0)) >= 0:
                return ctypes.string_at(self._buffer, count)
            if ctypes.get_errno() == errno.EFAULT:
                return b""
            self._is_refused = ctypes.get_errno() != errno.ESRCH
        descriptor = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, address & _UNTAGGED)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return b""
        finally:
            os.close(descriptor)

    def string(self, thread: int, address: int) -> str:
        text = b""
        while address and (chunk := self.read(thread, address, _PAGE - address % _PAGE)):
            if (end := chunk.find(0)) >= 0:
                return os.fsdecode(text + chunk[:end])
            text, address = text + chunk, address + len(chunk)
        return ""

    def strings(self, thread: int, address: int) -> tuple[str, ...]:
        found: list[str] = []
        while address and (pointer := int.from_bytes(self.read(thread, address + 8 * len(found), 8), "little")):
            found.append(self.string(thread, pointer))
        return tuple(found)
