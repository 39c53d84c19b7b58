"""A history: one object for each results file, named by its commit and content.

Nothing is ever rewritten and there is no index, so publishers need not know of each other.
"""

import hashlib
import io
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec

from crossrig.api import CrossrigError, ObjectStore, OtherSchema, Unavailable, UsageError, decode_versioned, printable
from crossrig_tasks.benchmark.results.records import Results
from crossrig_tasks.benchmark.results.series import data_points

SCHEMA = 1
_NAME = re.compile(r"results/([0-9a-f]{40}|[0-9a-f]{64})/[^/]+-[0-9a-f]{16}\.json")
_SCHEMES = ("s3", "gs", "az")
_TRANSFERS = 16


class Published(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    subject: str = ""
    commit_time: int | None = None
    commit_depth: int = 0
    results: Results


def _encode(record: object) -> bytes:
    """A failure's reason may hold a file name that is not UTF-8."""
    return json.dumps(msgspec.to_builtins(record), ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def name_of(results: Results) -> str:
    """From its numbers and not its bytes, so that a file that is saved another way is still the same one."""
    # The first release did not read a harness's counters, and what it published must keep its name.
    points = (one for one in data_points(results) if not (one.is_listed and getattr(one.entry, "runs_ns", None)))
    essence = [results.date, *((one.entry.id, one.metric, one.value) for one in points)]
    digest = hashlib.sha256(_encode(essence)).hexdigest()
    return f"results/{results.commit}/{results.device}-{digest[:16]}.json"


class HistoryStore:
    def __init__(self, location: str, *, create: bool) -> None:
        self._location = location
        scheme, remote, rest = location.partition("://")
        if remote and (scheme not in _SCHEMES or "@" in rest.partition("/")[0]):
            raise UsageError("A history is a folder, or an s3://, gs:// or az:// address with no password in it.")
        if not remote and not os.path.isdir(location):
            if not create:
                raise UsageError(f"There is no history in {location}. `crossrig publish` starts one.")
            os.makedirs(location, exist_ok=True)
        with self._explained():
            self._store = ObjectStore(location if remote else Path(location).absolute().as_uri(), timeout=60, retries=4)

    def names(self, commit: str | None = None) -> dict[str, list[str]]:
        """By commit, with those that were published to last at the front."""
        with self._explained():
            found = self._store.names(f"results/{commit or ''}")
        by_commit: dict[str, list[str]] = {}
        for name in found:
            if named := _NAME.fullmatch(name):
                by_commit.setdefault(named[1], []).append(name)
        return by_commit

    def add(self, published: Published) -> bool:
        """False if it was there already."""
        name = name_of(published.results)
        if any(name in names for names in self.names(published.results.commit).values()):
            return False
        data = _encode(published)
        with self._explained():
            self._store.put(name, io.BytesIO(data), len(data))
        return True

    def read(self, names: Iterable[str]) -> list[Published]:
        with ThreadPoolExecutor(_TRANSFERS) as pool:
            return list(pool.map(self._read, names))

    def _read(self, name: str) -> Published:
        with self._explained():
            data = b"".join(self._store.get(name))
        where = printable(f"{self._location.rstrip('/')}/{name}")
        try:
            found = decode_versioned(data, Published, SCHEMA)
        except OtherSchema as other:
            raise UsageError(f"{where} {other}") from None
        except msgspec.DecodeError as error:
            raise UsageError(printable(f"{where} is damaged: {error}. Remove it, and publish it again.")) from None
        times = (one.median_ns for one in found.results.benchmarks if one.median_ns is not None)
        readings = (reading for one in found.results.benchmarks for reading in one.metrics.values())
        sound = all(0 < time < math.inf for time in times) and all(reading.values for reading in readings)
        if found.results.commit != name.split("/")[1] or not sound:
            raise UsageError(f"{where} has another commit, or a time that cannot be. Remove it, and publish it again.")
        return found

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (Unavailable, FileNotFoundError) as error:
            raise CrossrigError(f"The history {self._location} cannot be used: {error}") from None
