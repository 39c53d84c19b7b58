"""Showing the progress of both sides' runs as one, on standard error."""

import sys
from pathlib import Path

from msgspec.structs import replace

from crossrig.api import (
    Event,
    Finished,
    Listener,
    Notice,
    Outcome,
    Printed,
    Quiet,
    RunStarted,
    Started,
    Status,
    Stopped,
    Terminal,
    Workspace,
)


class CombinedProgress:
    def __init__(self, workspace: Workspace, *, quiet: bool = False) -> None:
        """With `quiet`, it leaves out what is cached, and notes, which an earlier run has shown."""
        self._quiet = quiet
        self._terminal = Terminal(sys.stderr, workspace, logs="failed")
        self._labels: list[str] = []
        self._said: set[str] = set()

    def listener(self, prefix: str, root: Path) -> Listener:
        def hear(event: Event) -> None:
            match event:
                case Finished(Outcome(status=Status.CACHED)) | Notice() if self._quiet:
                    pass
                case RunStarted():
                    self._labels += event.labels
                    self._terminal(RunStarted(self._labels, frozenset()))
                case Started() | Stopped() | Printed():
                    self._terminal(replace(event, name=prefix + event.name))
                case Finished(outcome) if outcome.status != Status.CANCELLED:
                    log = outcome.log and str(root / outcome.log)
                    self._terminal(Finished(replace(outcome, label=prefix + outcome.label, log=log)))
                case Notice() if event.text not in self._said:
                    self._said.add(event.text)
                    self._terminal(event)
                case Quiet():
                    self._terminal(event)

        return hear

    def close(self) -> None:
        self._terminal.close()
