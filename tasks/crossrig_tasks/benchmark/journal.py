"""Each sample of a run, on disk as soon as it is taken. Results are made from the journal alone."""

import os
import time
from pathlib import Path

import msgspec

from crossrig.files.atomic import write_json
from crossrig.files.removal import remove
from crossrig_tasks.benchmark.samples import Sample

SCHEMA = 1
FOLDER = ".crossrig/journal"
_KEPT = 20


class Record(msgspec.Struct, frozen=True):
    schema: int
    label: str
    key: str
    """Samples with the same key measured the same thing on the same kind of device."""
    taken: float
    sample: Sample


class Journal:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = f"{FOLDER}/{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.getpid()}"
        self._records: list[Record] = []

    def begin(self) -> None:
        """Called while the machine is held alone, so no other run is writing a journal that this removes."""
        (self._root / self._folder).mkdir(parents=True, exist_ok=True)
        others = sorted(set((self._root / FOLDER).iterdir()) - {self._root / self._folder})
        for old in others[: 1 - _KEPT]:
            remove(old)

    def printout(self, at: int) -> str:
        """Where a benchmark's command prints to, relative to the root."""
        return f"{self._folder}/stdout-{at}.txt"

    def add(self, label: str, key: str, sample: Sample) -> None:
        record = Record(SCHEMA, label, key, time.time(), sample)
        write_json(self._root / self._folder / f"{len(self._records):05}.json", record)
        self._records.append(record)

    def samples(self, label: str) -> list[Sample]:
        return [record.sample for record in self._records if record.label == label]
