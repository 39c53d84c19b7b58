"""Opening the connection to a device."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from crossrig_tasks.program_api.transport.connection import Connection, LocalConnection
from crossrig_tasks.program_api.transport.remote import AdbConnection, SshConnection
from crossrig_tasks.program_api.transport.route import DeviceFault, Route, given_route


def connect(route: Route) -> Connection:
    if route.transport == "adb":
        return AdbConnection(route)
    return SshConnection(route) if route.transport == "ssh" else LocalConnection(route)


@contextmanager
def connect_to_device() -> Iterator[Connection]:
    """For a task's program: the connection to its device. A fault ends the program, with its cause."""
    try:
        yield connect(given_route())
    except DeviceFault as fault:
        sys.exit(str(fault))
