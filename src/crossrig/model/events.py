"""What a run tells its listeners."""

import threading
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Literal

import msgspec

from crossrig.model.environment import Environment
from crossrig.model.task import Kind


class Status(StrEnum):
    """How a task ended. Each is equal to its name in lower case."""

    RAN = "ran"
    CACHED = "cached"
    FAILED = "failed"
    BLOCKED = "blocked"
    """A dependency failed."""
    SKIPPED = "skipped"
    """A device or a tool is absent, for it or for a dependency."""
    CANCELLED = "cancelled"
    """The run stopped first."""


Metrics = dict[str, int | float | None]
"""A training task's figures. None stands for one that was not finite."""


class Counts(msgspec.Struct, frozen=True):
    """How many of a test task's cases ended in each way."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """How one task ended. The run summary holds one for each."""

    label: str
    kind: Kind
    target: str
    environment: str | None
    """None if the task was settled before its environment was known."""
    status: Status
    selected: bool
    reason: str | None = None
    cause: str | None = None
    """The task that failed or was skipped, for one that was held up by it."""
    exit_code: int | None = None
    seconds: float = 0.0
    key: str | None = None
    device: str | None = None
    forwarded: tuple[str, ...] = ()
    """The names of the variables that it was given from outside. Their values are never recorded."""
    log: str | None = None
    """Relative to the root. None if it printed nothing, or is a dependency whose log was not restored."""
    flaky: bool = False
    tests: Counts | None = None
    cached_tests: int = 0
    """How many of those an incremental task that ran took from earlier runs."""
    report: str | None = None
    """Its JUnit XML, relative to the root."""
    metrics: Metrics | None = None
    hints: tuple[str, ...] = ()
    """For a failure: what the task was not given and may have needed, with the key that would give it."""

    @property
    def succeeded(self) -> bool:
        """Whether it ran, or was cached."""
        return self.status in (Status.RAN, Status.CACHED)


class RunStarted(msgspec.Struct, frozen=True):
    """The first event: every task of the run, and those that were selected."""

    labels: Sequence[str]
    chosen: frozenset[str]


class Started(msgspec.Struct, frozen=True):
    """Work has begun or moved on. `name` is a task's label, or an environment being set up."""

    name: str
    detail: str = ""


class Stopped(msgspec.Struct, frozen=True):
    """Work that is not a task has ended."""

    name: str
    seconds: float
    succeeded: bool


class Printed(msgspec.Struct, frozen=True):
    """A task has printed something. Its secrets are masked."""

    name: str
    data: bytes


class Finished(msgspec.Struct, frozen=True):
    """A task has ended. One that was reported as cached ends a second time if its entry then proves damaged."""

    outcome: Outcome


class Notice(msgspec.Struct, frozen=True):
    """A line for the user. Each text comes once in a run."""

    level: Literal["note", "warning"]
    text: str


class Quiet(msgspec.Struct, frozen=True):
    """While a run is quiet, listeners do nothing between events: something is being measured."""

    on: bool


class Table(msgspec.Struct, frozen=True):
    """A table for the user, such as a run's benchmark results."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A row may have fewer cells than the header: its last cell then runs on to the end of the line."""
    notes: Sequence[str] = ()
    figures: bool = True
    """Whether all columns but the first are aligned to the right."""
    dimmed: Sequence[str] = ()
    """Texts of cells that matter less than the others."""


class RunFinished(msgspec.Struct, frozen=True):
    """The last event."""

    outcomes: Sequence[Outcome]
    environments: Sequence[Environment]
    seconds: float
    interrupted: bool


Event = RunStarted | Started | Stopped | Printed | Finished | Notice | Quiet | Table | RunFinished
"""Any of a run's events."""
Listener = Callable[[Event], None]
"""Hears each event of a run."""


class EventBus:
    """Gives each event to every listener, one event at a time."""

    def __init__(self, listeners: Sequence[Listener]) -> None:
        self._listeners = listeners
        self._mutex = threading.Lock()
        self._said: set[str] = set()

    def emit(self, event: Event) -> None:
        """Returns when all have heard it."""
        with self._mutex:
            if isinstance(event, Notice):
                if event.text in self._said:
                    return
                self._said.add(event.text)
            for listener in self._listeners:
                listener(event)

    def note(self, text: str) -> None:
        """Tell the user something."""
        self.emit(Notice("note", text))

    def warn(self, text: str) -> None:
        """Warn the user."""
        self.emit(Notice("warning", text))
