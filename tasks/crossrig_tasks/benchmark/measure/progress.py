"""How far a suite has come, and how long the rest will take."""

import statistics
import time
from collections.abc import Callable, Mapping

from crossrig.api import format_duration

_SECONDS_BETWEEN_NOTES = 60


class SamplingProgress:
    def __init__(self, wanted: Mapping[str, int], say: Callable[[str], None]) -> None:
        """`wanted` is how many samples each benchmark still needs."""
        self._left = dict(wanted)
        self._say = say
        self._seconds: dict[str, float] = {}
        self._taken = 0
        self._said = time.monotonic()

    def took(self, label: str, seconds: float, *, ended: bool) -> None:
        self._seconds[label] = seconds
        self._left[label] = 0 if ended else self._left[label] - 1
        self._taken += 1
        if any(self._left.values()) and time.monotonic() - self._said > _SECONDS_BETWEEN_NOTES:
            self._said = time.monotonic()
            self._say(f"Measured {self}.")

    def __str__(self) -> str:
        count = f"[{self._taken}/{self._taken + sum(self._left.values())}] samples"
        if not self._seconds:
            return count
        usual = statistics.fmean(self._seconds.values())
        seconds = sum(left * self._seconds.get(label, usual) for label, left in self._left.items())
        guessed = any(left and label not in self._seconds for label, left in self._left.items())
        return f"{count}, {'roughly' if guessed else 'about'} {format_duration(seconds)} left"
