"""The runs of both sides, told as one on standard error."""

import sys
from pathlib import Path

from msgspec.structs import replace

from crossrig.running import events
from crossrig.terminal.listener import Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style


class Narration:
    def __init__(self) -> None:
        self._terminal = Terminal(sys.stderr, Report(Path(), {}, Style(sys.stderr), options=None), logs="failed")
        self._labels: list[str] = []
        self._said: set[str] = set()

    def listener(self, prefix: str, root: Path) -> events.Listener:
        def hear(event: events.Event) -> None:
            match event:
                case events.RunStarted():
                    self._labels += event.labels
                    self._terminal(events.RunStarted(self._labels, frozenset()))
                case events.Started() | events.Stopped() | events.Printed():
                    self._terminal(replace(event, name=prefix + event.name))
                case events.Finished(outcome) if outcome.status != "cancelled":
                    log = outcome.log and str(root / outcome.log)
                    self._terminal(events.Finished(replace(outcome, label=prefix + outcome.label, log=log)))
                case events.Notice() if event.text not in self._said:
                    self._said.add(event.text)
                    self._terminal(event)
                case events.Quiet():
                    self._terminal(event)

        return hear

    def close(self) -> None:
        self._terminal.close()
