"""One test task's attempts: what each left behind, and the report that they add up to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from crossrig.engine import test_protocol
from crossrig.files.secrets import Secrets
from crossrig.model.events import Counts, EventBus
from crossrig.model.task import Task

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


class TestAttempts:
    def __init__(self, root: Path, task: Task, events: EventBus, secrets: Secrets) -> None:
        self._root = root
        self._task = task
        self._events = events
        self._secrets = secrets
        self._earlier: list[Element] = []
        self.counts: Counts | None = None
        self.cached = 0
        self.report: str | None = None

    @contextmanager
    def attempt(self) -> Iterator[None]:
        test_protocol.clear(self._root, self._task)
        self.counts, self.cached, self.report = None, 0, None
        try:
            yield
        except BaseException:
            test_protocol.clear(self._root, self._task)  # What it wrote has not been masked.
            raise

    def judge(self, *, exited_well: bool) -> str | None:
        """Take in an attempt's files. Returns why it has not passed, even if it exited 0."""
        written = self._root / test_protocol.folder_of(self._task.label) / test_protocol.XML
        if written.is_file():
            self._take(written)
        if self.counts == Counts() and not self._task.shard:
            return "ran no tests"
        return test_protocol.violation(self._root, self._task) if exited_well else None

    def _take(self, written: Path) -> None:
        from crossrig.engine import junit_cases

        try:
            cases = junit_cases.read_cases(written, self._secrets.mask)
        except ValueError as error:
            self._events.warn(f"The $XML_OUTPUT_FILE of {self._task.label} is not JUnit XML: {error}.")
            return
        finally:
            written.unlink()  # It is not masked.
        junit_cases.note_flakes(cases, self._earlier)
        self._earlier += cases
        self.counts, self.report = junit_cases.count_cases(cases), test_protocol.report_path(self._task.label)
        self.cached = junit_cases.property_values(cases, junit_cases.CACHED).count("true")
        junit_cases.write_cases(self._root / self.report, cases)
