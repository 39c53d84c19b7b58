"""From a route to its link."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from crossrig_tasks.reach.link import Link, Local
from crossrig_tasks.reach.remote import Adb, Ssh
from crossrig_tasks.reach.route import DeviceFault, Route, given_route


def open_link(route: Route) -> Link:
    return Adb(route) if route.form == "adb" else Ssh(route) if route.form == "ssh" else Local(route)


@contextmanager
def task_link() -> Iterator[Link]:
    """For a task's program: the link to its device. A fault ends the program, with its cause."""
    try:
        yield open_link(given_route())
    except DeviceFault as fault:
        sys.exit(str(fault))
