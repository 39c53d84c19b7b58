"""The snapshot: conclusions of earlier runs, each with the observations that it rests on.

Each record stands alone, and is used only while its observations hold. So it does not matter which run wrote the
file last, or what has happened since. The fast path imports this.
"""

from __future__ import annotations

import os

from crossrig.files.background_check import BackgroundCheck
from crossrig.files.observations import Observation, Observations, holds
from crossrig.files.state_file import read_state_file, write_state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    _Stored = tuple[str, dict[str, tuple[Any, Observations]], list[Observation]]
    """The plan's digest, the records by name, and each of their observations once."""

FILE = ".crossrig/snapshot"
ANSWER = "answer"
"""The name of the fast path's record."""


class Snapshot:
    """Between `begin` and `expect_changes` an observation is checked once, and so may be a moment out of date."""

    def __init__(self, root: str) -> None:
        self.prefix = os.path.join(root, "")
        stored: _Stored = read_state_file(self.prefix + FILE) or ("", {}, [])
        self._plan, self._records, self._observations = stored
        self._check: BackgroundCheck | None = None
        self._changed = False

    def begin(self, *, in_background: bool = False) -> BackgroundCheck:
        """`in_background` is for a process that has one thread."""
        if not self._check:
            first = len(self._records[ANSWER][1]) if ANSWER in self._records else 0
            self._check = BackgroundCheck(self.prefix, self._observations, first, in_background=in_background)
        return self._check

    def expect_changes(self) -> None:
        """Call this before anything that may change a file, or that takes long enough for the user to."""
        if check := self._check:
            self._check = None
            check.stop()

    def use_plan(self, digest: str) -> None:
        """Records are about the tasks of one plan."""
        if digest != self._plan:
            self.expect_changes()
            self._plan, self._records = digest, {}

    def peek(self, name: str) -> tuple[Any, Observations] | None:
        """A record's value and observations, whether or not they hold."""
        return self._records.get(name)

    def get(self, name: str) -> tuple[Any, Observations] | None:
        """As `peek`, if they hold."""
        if (found := self.peek(name)) and not all(map(self._check.holds if self._check else self._holds, found[1])):
            self.drop(name)
            return None
        return found

    def put(self, name: str, value: object, observations: Observations) -> None:
        if self._records.get(name) != (value, observations):
            self._records[name] = (value, observations)
            self._changed = True

    def drop(self, name: str) -> None:
        self._changed |= self._records.pop(name, None) is not None

    def save(self) -> None:
        """Equal observations become one object, which is then stored once and checked once."""
        if self._changed:
            self.expect_changes()
            distinct: dict[Observation, Observation] = {}
            self._records = {
                name: (value, tuple(map(distinct.setdefault, observations, observations)))
                for name, (value, observations) in sorted(self._records.items(), key=lambda item: item[0] != ANSWER)
            }
            self._observations, self._changed = list(distinct), False
            write_state_file(self.prefix + FILE, (self._plan, self._records, self._observations))

    def _holds(self, observation: Observation) -> bool:
        return holds(observation, self.prefix)
