"""Following a path as the kernel is about to for another process."""

from __future__ import annotations

import errno
import os

from crossrig_tasks.program_api.tracing.accesses import LINK, PROBE

_MOST_LINKS = 40


class Resolver:
    def __init__(self) -> None:
        self._folders = {""}
        """Those known to have no symlink in their path."""

    def forget(self) -> None:
        """Call it when a folder may be about to go."""
        self._folders = {""}

    def resolve(self, path: str, thread: int, *, follow: bool) -> tuple[str, list[tuple[str, str]]]:
        """Where an absolute path leads, and the accesses on the way: to each symlink, and each folder left by "..".

        If a name is missing, it leads there.
        """
        reached, _, last = path.rpartition("/")
        if reached in self._folders:
            pending = [last]
        else:
            reached, pending = "", path.split("/")[::-1]
        passed: list[tuple[str, str]] = []
        links = 0
        while pending:
            name = pending.pop()
            if name == "..":
                passed.append((PROBE, reached or "/"))
                reached = reached.rpartition("/")[0]
            elif name in ("self", "thread-self") and reached == "/proc":
                reached = f"/proc/{thread}"
            elif name not in ("", "."):
                parent, reached = reached, f"{reached}/{name}"
                if reached in self._folders or not (pending or follow):
                    continue
                try:
                    target = os.readlink(reached)
                except OSError as error:
                    if error.errno != errno.EINVAL or (pending and not os.path.isdir(reached)):
                        break
                    if pending:
                        self._folders.add(reached)
                    continue
                passed.append((LINK, reached))
                if (links := links + 1) > _MOST_LINKS:
                    break
                pending += target.split("/")[::-1]
                reached = "" if target.startswith("/") else parent
        return reached or "/", passed
