"""A run in Chrome's trace format, with its critical path as a track of its own."""

import heapq
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from crossrig.files.atomic import write_json
from crossrig.model import events
from crossrig.model.task import Task

SCHEMA = 1


class _Span(NamedTuple):
    start: float
    end: float
    name: str
    status: str


class TraceWriter:
    def __init__(self, path: Path, tasks: Mapping[str, Task]) -> None:
        self._path = path
        self._tasks = tasks
        self._began = time.monotonic()
        self._open: dict[str, float] = {}
        self._spans: list[_Span] = []
        self._measuring = False
        self.critical_path: list[str] = []
        self.critical_seconds = 0.0

    def __call__(self, event: events.Event) -> None:
        now = time.monotonic() - self._began
        match event:
            case events.Quiet():
                self._measuring = event.on
            case events.Started():
                for name in list(self._open) if self._measuring else ():  # Samples are taken one at a time.
                    self._spans.append(_Span(self._open.pop(name), now, name, "sample"))
                self._open.setdefault(event.name, now)
            case events.Stopped():
                self._spans.append(_Span(self._open.pop(event.name, now), now, event.name, "environment"))
            case events.Finished(outcome):
                self._spans.append(_Span(self._open.pop(outcome.label, now), now, outcome.label, outcome.status))
            case events.RunFinished():
                self._find_critical_path()
                self._write()

    def _find_critical_path(self) -> None:
        """The chain of dependencies that took longest: no number of CPUs would make the run shorter."""
        seconds: dict[str, float] = {}
        for span in self._spans:
            seconds[span.name] = seconds.get(span.name, 0.0) + span.end - span.start
        total: dict[str, float] = {}
        previous: dict[str, str | None] = {}
        for label, task in self._tasks.items():
            previous[label] = slowest = max(task.deps, key=total.__getitem__, default=None)
            total[label] = seconds.get(label, 0.0) + (total[slowest] if slowest else 0.0)
        last = max(total, key=total.__getitem__, default=None)
        self.critical_seconds = total[last] if last else 0.0
        while last:
            if seconds.get(last):
                self.critical_path.append(last)
            last = previous[last]
        self.critical_path.reverse()

    def _write(self) -> None:
        critical = set(self.critical_path)
        found: list[dict[str, Any]] = []
        busy: list[tuple[float, int]] = []
        for span in sorted(self._spans):
            lane = heapq.heappop(busy)[1] if busy and busy[0][0] <= span.start else len(busy) + 1
            heapq.heappush(busy, (span.end, lane))
            times = {"ts": round(span.start * 1e6), "dur": round(span.end * 1e6) - round(span.start * 1e6)}
            details = {"status": span.status, "critical": span.name in critical}
            for track in (lane, 0) if span.name in critical else (lane,):
                found.append(
                    {"name": span.name, "cat": span.status, "ph": "X", "pid": 1, "tid": track, **times, "args": details}
                )
        for track in range(len(busy) + 1):
            name = f"lane {track}" if track else "critical path"
            found.append({"name": "thread_name", "ph": "M", "pid": 1, "tid": track, "args": {"name": name}})
        write_json(self._path, {"schema": SCHEMA, "critical_path": self.critical_path, "traceEvents": found})
