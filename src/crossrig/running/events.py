"""The first release's import path for events. New code imports these from `crossrig.api`."""

from crossrig.model.events import (
    Event,
    Finished,
    Listener,
    Notice,
    Outcome,
    Printed,
    Quiet,
    RunFinished,
    RunStarted,
    Started,
    Status,
    Stopped,
    Table,
)

__all__ = [
    "Event",
    "Finished",
    "Listener",
    "Notice",
    "Outcome",
    "Printed",
    "Quiet",
    "RunFinished",
    "RunStarted",
    "Started",
    "Status",
    "Stopped",
    "Table",
]
