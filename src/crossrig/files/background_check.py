"""Checking a snapshot's observations on two cores, or on one while the other imports the engine."""

import mmap
import os

from crossrig.files.observations import FOLDER, OUTPUTS, Observation, holds

_HOLDS, _FAILS = 1, 2
_STOP, _CHANGED = -1, -2
"""Places of two flags, after the observations' marks."""


class BackgroundCheck:
    """A child process goes backwards through the observations, and this one forwards. Neither waits for the other."""

    def __init__(self, prefix: str, observations: list[Observation], first: int, *, in_background: bool) -> None:
        """The child takes the `first` so many before the others."""
        self._prefix = prefix
        self._observations = observations
        self._first = first
        self._places: dict[int, int] = {}
        self._marks = mmap.mmap(-1, len(observations) + 2)
        self._child = os.fork() if in_background and observations else None
        if self._child == 0:
            try:
                for stream in range(3):  # Whoever reads the runner's output does not wait for this process.
                    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
                os.chdir(prefix)
                self._mark(range(first - 1, -1, -1), _STOP)
                self._mark(range(len(observations) - 1, first - 1, -1), _STOP)
            finally:
                os._exit(0)

    def holds(self, observation: Observation) -> bool:
        if not self._places:
            self._places = dict(zip(map(id, self._observations), range(len(self._observations)), strict=True))
        if (at := self._places.get(id(observation))) is None:
            return holds(observation, self._prefix)
        if not self._marks[at]:
            self._marks[at] = _HOLDS if holds(observation, self._prefix) else _FAILS
        return self._marks[at] == _HOLDS

    def changed_outputs(self) -> list[Observation] | None:
        """Those of the `first` that fail. None, at once, if one fails that restoring outputs could not mend."""
        before = os.getcwd()
        os.chdir(self._prefix)
        try:
            self._mark(range(self._first), _CHANGED)
        finally:
            os.chdir(before)
        if self._marks[_CHANGED]:
            return None
        return [self._observations[at] for at, mark in enumerate(self._marks[: self._first]) if mark != _HOLDS]

    def stop(self) -> None:
        self._marks[_STOP] = True

    def close(self) -> None:
        self.stop()
        if self._child:
            try:
                os.waitpid(self._child, 0)
            except ChildProcessError:  # Whoever started the runner has it ignore SIGCHLD.
                return

    def _mark(self, places: range, until: int) -> None:
        marks, observations = self._marks, self._observations
        for at in places:
            if marks[until]:
                return
            if not marks[at]:
                held = holds(observations[at], "")
                if not held and at < self._first and observations[at][0] not in (OUTPUTS, FOLDER):
                    marks[_CHANGED] = True
                marks[at] = _HOLDS if held else _FAILS
