"""Answering `crossrig run` without importing the engine, when there is nothing to do but restore small outputs.

A run in which every task was a cache hit leaves a record of what it printed, with all that this rested on. If the same
command is given again, and all of that holds, the same is printed. Any doubt is left to the engine.
"""

import fcntl
import os
import sys
import time

from crossrig.files.conditions import conditions
from crossrig.files.lock_layout import GATE, machine_lock_file, offset_of
from crossrig.files.observations import FOLDER, Observation, holds, stamps_in
from crossrig.files.snapshot import ANSWER, Snapshot
from crossrig.files.stamps import stamp_of
from crossrig.model.units import format_duration

Restorable = dict[str, tuple[str, str, bool, str]]
"""By path: an output's digest, its file in the cache, whether it is executable, and its package."""


class FastPath:
    """It starts a process to check the snapshot, which the engine can use too. So make it before any thread."""

    def __init__(self, root: str) -> None:
        self._began = time.monotonic()
        self.snapshot = Snapshot(root)
        self._check = self.snapshot.begin(in_background=True)
        self.invocation = conditions(sys.argv[1:], os.getcwd(), sys.path, os.isatty(1))

    def answer(self) -> bool:
        """Whether the run is done."""
        found = self.snapshot.peek(ANSWER)
        if not found or found[0][0] != self.invocation:
            return False
        # It is unpacked only if crossrig's own code is unchanged, since another version may have written it.
        if (changed := self._check.changed_outputs()) is None or not self._bring_up_to_date(changed, *found[0][3:]):
            self.snapshot.drop(ANSWER)
            return False
        before, after = found[0][1:3]
        try:
            sys.stdout.buffer.write(before + format_duration(time.monotonic() - self._began).encode() + after)
            sys.stdout.flush()
        except OSError:
            return True  # The reader has gone, as with `| head`.
        return True

    def close(self) -> None:
        self._check.close()

    def _bring_up_to_date(self, changed: list[Observation], entries: list[str], restorable: Restorable) -> bool:
        try:
            for entry in entries:
                os.utime(entry)  # It must still be in the cache, and now counts as just used.
            return not changed or _restore(self.snapshot, changed, restorable)
        except OSError:
            return False


def open_fast_path() -> FastPath | None:
    """For the workspace around the current folder. None during a measurement, for which the engine waits."""
    try:
        _pass_gate()
        root = os.getcwd()
        while not os.path.isfile(f"{root}/registry.yaml"):
            if root == "/":
                return None
            root = os.path.dirname(root)
        return FastPath(root)
    except OSError:
        return None


def _pass_gate() -> None:
    """Raises OSError if a measurement holds it. Checking the snapshot takes two cores, and runs tools."""
    try:
        locks = os.open(machine_lock_file(), os.O_RDWR | os.O_NOFOLLOW)
    except FileNotFoundError:
        return
    try:
        fcntl.lockf(locks, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, offset_of(GATE))
    finally:
        os.close(locks)


def _restore(snapshot: Snapshot, changed: list[Observation], restorable: Restorable) -> bool:
    """Put back the outputs that are gone. Returns whether that was the whole change."""
    prefix, missing = snapshot.prefix, {}
    for observation in changed:
        for path, stamp in stamps_in(observation).items() if observation[0] != FOLDER else ():
            try:
                if stamp_of(os.lstat(prefix + path)) != stamp:
                    return False
            except FileNotFoundError:
                if path not in restorable:
                    return False
                missing[path] = restorable[path]
    if not missing:
        return False
    snapshot.expect_changes()
    with open(f"{prefix}.crossrig/lock", "ab") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Every task's lock at once.
        if not _write(prefix, missing):
            return False
    return all(holds(observation, prefix) for observation in changed if observation[0] == FOLDER)


def _write(prefix: str, files: Restorable) -> bool:
    from crossrig.files.digests import read_chunks, write_checked
    from crossrig.files.removal import link_above

    for path, (digest, blob, executable, package) in files.items():
        folder = path.rpartition("/")[0]
        if folder != package:
            if link_above(prefix, package, folder):
                return False
            os.makedirs(prefix + folder, exist_ok=True)
        if not write_checked(prefix + path, read_chunks(blob), digest, 0o777 if executable else 0o666):
            return False
    return True
