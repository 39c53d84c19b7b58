"""What each task's key was made of when it last succeeded in this workspace, and how long it took. Only advice."""

import marshal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from crossrig.engine.records import Parts
from crossrig.files.state_file import read_state_file, write_state_file

if TYPE_CHECKING:
    import sqlite3

_UNKNOWN_SECONDS = 1.0


class LastRuns:
    """Every run reads the keys and durations. The parts are many times larger, so they are kept apart."""

    def __init__(self, state: Path) -> None:
        self._state_file = state / "history"
        self._database = state / f"parts-{marshal.version}.sqlite"
        self._known: dict[str, tuple[str, float]] = read_state_file(self._state_file) or {}
        self._new: dict[str, tuple[str, float]] = {}
        self._parts: dict[str, bytes] = {}

    def seconds(self, label: str) -> float:
        return self._known[label][1] if label in self._known else _UNKNOWN_SECONDS

    def key(self, label: str) -> str | None:
        return self._known[label][0] if label in self._known else None

    def record(self, label: str, key: str, seconds: float, parts: Parts | None) -> None:
        self._new[label] = (key, seconds)
        if parts is not None:
            self._parts[label] = marshal.dumps(parts)

    def save(self) -> None:
        if self._parts:
            with self._open() as database:
                database.executemany(
                    "REPLACE INTO parts VALUES (?, ?)", ((ascii(label), parts) for label, parts in self._parts.items())
                )
        if self._new:
            write_state_file(self._state_file, (read_state_file(self._state_file) or {}) | self._new)

    def parts(self, label: str) -> Parts | None:
        with self._open() as database:
            for (found,) in database.execute("SELECT parts FROM parts WHERE label = ?", [ascii(label)]):
                return dict(marshal.loads(found))
        return None

    @contextmanager
    def _open(self) -> "Iterator[sqlite3.Connection]":
        import sqlite3

        for place in (self._database, ":memory:"):
            try:
                with ExitStack() as unless_usable:
                    database = unless_usable.enter_context(closing(sqlite3.connect(place)))
                    database.execute("PRAGMA synchronous = OFF")
                    database.execute("CREATE TABLE IF NOT EXISTS parts (label TEXT PRIMARY KEY, parts BLOB)")
                    unless_usable.pop_all()
                break
            except sqlite3.OperationalError:
                pass  # A read-only checkout.
            except sqlite3.DatabaseError:
                self._database.unlink(missing_ok=True)
        with closing(database), suppress(sqlite3.DatabaseError), database:
            yield database
