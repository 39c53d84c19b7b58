"""Finding how the C library makes `fstat`, which names no file and can be most of the calls that would be stopped."""

from __future__ import annotations

import ctypes
import functools
import os
import signal

from crossrig_tasks.program_api.tracing import ptrace
from crossrig_tasks.program_api.tracing.system_calls import AT_EMPTY_PATH, Architecture, Fstat, calls_of


@functools.cache
def find_fstat(architecture: Architecture) -> Fstat | None:
    """By tracing a child that calls it once. None if the filter does not stop that, or if nothing can be traced."""
    seized, tell = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(tell)
            fstat, status = ctypes.CDLL(None).fstat, ctypes.create_string_buffer(512)
            if os.read(seized, 1):
                ptrace.install_filter(architecture)
                fstat(seized, status)
        finally:
            os._exit(0)
    has_ended = False
    try:
        (tracer := ptrace.Tracer()).seize(child)
        os.write(tell, b".")
        if has_ended := not os.WIFSTOPPED(os.waitpid(child, 0)[1]):
            return None
        _, number, _, path, _, flags, *_ = tracer.system_call(child)
        is_stat = number in calls_of(architecture) and calls_of(architecture)[number][0] == "newfstatat"
        if is_stat and flags == AT_EMPTY_PATH and ptrace.Memory().read(child, path, 1) == b"\0":
            return Fstat(number, (path - tracer.instruction()) % (1 << 32))
        return None
    except OSError:
        return None
    finally:
        os.close(seized)
        os.close(tell)
        if not has_ended:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
