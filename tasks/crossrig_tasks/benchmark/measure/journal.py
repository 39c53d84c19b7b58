"""Each sample of a run, on disk as soon as it is taken. Results are made from the journal alone."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from crossrig.api import remove_path, write_json
from crossrig_tasks.benchmark.formats.sample import Sample

SCHEMA = 1
FOLDER = ".crossrig/journal"
_KEPT = 20


class JournalRecord(msgspec.Struct, frozen=True):
    schema: int
    label: str
    key: str
    """Samples with the same key measured the same thing on the same kind of device."""
    taken: float
    sample: Sample | None
    """None if it failed, which voids the samples before it."""


class Journal:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = f"{FOLDER}/{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{os.getpid()}"
        self._samples: dict[str, list[Sample]] = {}
        self._written = 0

    def begin(self, resumed: Mapping[str, str]) -> None:
        """Called while the machine is held alone, so no other run is writing a journal that this removes.

        For each label and key of `resumed`, it takes over the samples of the last run that measured just that.
        """
        (self._root / self._folder).mkdir(parents=True, exist_ok=True)
        others = sorted(set((self._root / FOLDER).iterdir()) - {self._root / self._folder})
        wanted = dict(resumed)
        for folder in reversed(others):
            records = [found for found in _read(folder) if wanted.get(found.label) == found.key] if wanted else []
            for record in records:
                self._write(record)
                wanted.pop(record.label, None)
        for old in others[: 1 - _KEPT]:
            remove_path(old)

    def stdout_file(self, at: int) -> str:
        """Where a benchmark's command prints to, relative to the root."""
        return f"{self._folder}/stdout-{at}.txt"

    def add(self, label: str, key: str, sample: Sample | None) -> None:
        self._write(JournalRecord(SCHEMA, label, key, time.time(), sample))

    def samples(self, label: str) -> list[Sample]:
        return self._samples.get(label, [])

    def _write(self, record: JournalRecord) -> None:
        write_json(self._root / self._folder / f"{self._written:07}.json", record)
        self._written += 1
        self._samples[record.label] = [*self.samples(record.label), record.sample] if record.sample else []


def _read(folder: Path) -> Iterator[JournalRecord]:
    """A sample that cannot be read is only taken again."""
    for path in sorted(folder.glob("[0-9]*.json")):
        with suppress(msgspec.DecodeError):
            if (record := msgspec.json.decode(path.read_bytes(), type=JournalRecord)).schema == SCHEMA:
                yield record
