"""The listener that shows a run. A task's lines always stand together."""

import threading
from typing import Literal, TextIO

from crossrig.engine.task_log import visible_line
from crossrig.graph.workspace import Workspace
from crossrig.model import events
from crossrig.model.events import Event, Outcome, Status
from crossrig.model.units import format_duration
from crossrig.report.terminal.messages import Messages, Rerun
from crossrig.report.terminal.plain_screen import PlainScreen, Screen
from crossrig.report.terminal.progress import TaskProgress
from crossrig.report.terminal.style import Style, is_interactive

Logs = Literal["selected", "failed", "all"]
SUCCESS_LINES = 40
FAILURE_LINES = 120
STREAM_BYTES = 1_000_000
_REDRAW_SECONDS = 0.12


class Terminal:
    """The listener that shows a run as `crossrig run` does. Close it afterwards."""

    def __init__(
        self,
        stream: TextIO,
        workspace: Workspace,
        logs: Logs = "selected",
        *,
        rerun: Rerun | None = None,
        interactive: bool = False,
    ) -> None:
        """`logs` is as `--logs`. With `live`, a task will have the terminal, so nothing is drawn while tasks run."""
        self._task_has_terminal = interactive
        self._stream = stream
        self._messages = Messages(workspace.root, workspace.targets, Style(stream), rerun)
        self._logs = logs
        self._screen: Screen = PlainScreen(stream)
        self._running: dict[str, TaskProgress] = {}
        self._done: set[str] = set()
        self._announced: set[str] = set()
        self._total = 0
        self._quiet = False
        self._shown_logs: set[str] = set()
        # The one selected task runs after all others, so its output can pass straight through.
        self._streaming: str | None = None
        self._streamed = 0
        self._partial = b""
        self._mutex = threading.Lock()
        self._closed = threading.Event()
        self._ticker: threading.Thread | None = None

    def __call__(self, event: Event) -> None:
        with self._mutex:
            if lines := self._lines_for(event):
                self._screen.write(lines)
            if self._quiet and not isinstance(event, events.Printed):
                self._screen.show(self._running, len(self._done), self._total)
        if isinstance(event, events.RunFinished):
            self.close()

    def close(self) -> None:
        """Give the terminal back. The end of a run does this too."""
        self._closed.set()
        if self._ticker:
            self._ticker.join()
        self._screen.close()

    def _lines_for(self, event: Event) -> list[str]:
        messages = self._messages
        match event:
            case events.Finished():
                return self._finish(event.outcome)
            case events.RunStarted():
                self._total = len(event.labels)
                if len(event.chosen) == 1 and self._logs != "failed":
                    (self._streaming,) = event.chosen
            case events.Started():
                return self._start(event)
            case events.Printed():
                return self._print(event)
            case events.Stopped():
                del self._running[event.name]
                if event.succeeded:
                    return [messages.line("green", "ready", event.name, format_duration(event.seconds))]
            case events.Notice():
                return [messages.line("yellow" if event.level == "warning" else "dim", event.level, event.text)]
            case events.Quiet():
                self._quiet = event.on
            case events.Table():
                return messages.table(event)
            case events.RunFinished():
                return messages.ending(event)
        return []

    def _start(self, event: events.Started) -> list[str]:
        live = is_interactive(self._stream) and not self._task_has_terminal
        if self._ticker is None and not self._task_has_terminal:
            if live:
                from crossrig.report.terminal.live_screen import LiveScreen

                self._screen = LiveScreen(self._stream)
            self._ticker = threading.Thread(target=self._tick, daemon=True)
            self._ticker.start()
        if self._quiet:
            self._running.clear()
        self._running[event.name] = TaskProgress(event.detail)
        if live or event.name in self._announced:
            return []
        self._announced.add(event.name)
        return [self._messages.line("dim", "start", event.name, event.detail)]

    def _print(self, event: events.Printed) -> list[str]:
        if progress := self._running.get(event.name):
            progress.add_output(event.data)
        if event.name != self._streaming or self._quiet or self._streamed > STREAM_BYTES:
            return []
        self._streamed += len(event.data)
        *whole, self._partial = (self._partial + event.data).split(b"\n")
        return [self._quote(line) for line in whole]

    def _finish(self, outcome: Outcome) -> list[str]:
        self._running.pop(outcome.label, None)
        self._done.add(outcome.label)
        if outcome.status == Status.CACHED and not outcome.selected and self._logs != "all":
            return []
        streamed = outcome.label == self._streaming and 0 < self._streamed <= STREAM_BYTES
        lines = [self._quote(self._partial)] if streamed and self._partial else []
        lines.append(self._messages.status(outcome))
        # Tasks that fail for want of one environment share its log.
        if outcome.log and not streamed and outcome.log not in self._shown_logs:
            self._shown_logs.add(outcome.log)
            if outcome.status == Status.FAILED or outcome.flaky:
                lines += self._messages.log(outcome.log, FAILURE_LINES)
            elif self._logs == "all" or (self._logs == "selected" and outcome.selected and not outcome.tests):
                lines += self._messages.log(outcome.log, SUCCESS_LINES)
        for hint in outcome.hints:
            lines.append(f"  {self._messages.style('yellow', hint)}")
        return lines

    def _quote(self, line: bytes) -> str:
        return self._messages.quote(visible_line(line))

    def _tick(self) -> None:
        while not self._closed.wait(1.0 if self._quiet else _REDRAW_SECONDS):
            with self._mutex:
                if not self._quiet:
                    self._screen.show(self._running, len(self._done), self._total)
