"""One test task's attempts: what each left behind, and the report that they add up to."""

from pathlib import Path
from typing import TYPE_CHECKING

from crossrig.cache.entry import Counts
from crossrig.graph.task import Task
from crossrig.protocol import testing
from crossrig.running.events import Events
from crossrig.running.secrets import Secrets

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


class Trial:
    def __init__(self, root: Path, task: Task, events: Events, secrets: Secrets) -> None:
        self._root = root
        self._task = task
        self._events = events
        self._secrets = secrets
        self._earlier: list[Element] = []
        self.counts: Counts | None = None
        self.report: str | None = None

    def begin(self) -> None:
        testing.clear(self._root, self._task)
        self.counts = self.report = None

    def judge(self, *, exited_well: bool) -> str | None:
        """Take in an attempt's files. Returns why it has not passed, even if it exited 0."""
        written = self._root / testing.folder_of(self._task.label) / testing.XML
        if written.is_file():
            self._take(written)
        if self.counts == Counts() and not self._task.shard:
            return "ran no tests"
        return testing.breach(self._root, self._task) if exited_well else None

    def _take(self, written: Path) -> None:
        from crossrig.protocol import junit

        try:
            cases = junit.read_cases(written, self._secrets.mask)
        except ValueError as error:
            self._events.warn(f"The $XML_OUTPUT_FILE of {self._task.label} is not JUnit XML: {error}.")
            return
        finally:
            written.unlink()  # It is not masked.
        junit.note_flakes(cases, self._earlier)
        self._earlier += cases
        self.counts, self.report = junit.count_cases(cases), testing.report_path(self._task.label)
        junit.write_cases(self._root / self.report, cases)
