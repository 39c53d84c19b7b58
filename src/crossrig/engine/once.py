"""Slow work that several threads may need, and that is done only once in a run."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Once(Generic[K, V]):
    """A thread waits only for the key that it asks for. If the work raises, the next to ask tries again."""

    def __init__(self) -> None:
        self.values: dict[K, V] = {}
        self._locks: dict[K, threading.Lock] = {}

    def get(self, key: K, work: Callable[[], V]) -> V:
        if key not in self.values:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self.values:
                    self.values[key] = work()
        return self.values[key]
