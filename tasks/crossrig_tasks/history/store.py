"""A history: one object for each results file, named by its commit and content.

Nothing is ever rewritten and there is no index, so publishers need not know of each other.
"""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import msgspec
import obstore.store
from obstore.exceptions import BaseError

from crossrig.errors import CrossrigError, UsageError
from crossrig.files.versioned import OtherSchema, decode_versioned
from crossrig.terminal.style import printable
from crossrig_tasks.results.readings import readings
from crossrig_tasks.results.records import Results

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
    essence = [results.date, *((one.entry.id, one.metric, one.value) for one in readings(results))]
    digest = hashlib.sha256(_encode(essence)).hexdigest()
    return f"results/{results.commit}/{results.device}-{digest[:16]}.json"


class Store:
    def __init__(self, location: str, *, create: bool) -> None:
        self._location = location
        scheme, remote, rest = location.partition("://")
        if remote and (scheme not in _SCHEMES or "@" in rest.partition("/")[0]):
            raise UsageError("A history is a folder, or an s3://, gs:// or az:// address with no password in it.")
        if not remote and not os.path.isdir(location):
            if not create:
                raise UsageError(f"There is no history in {location}. `crossrig publish` starts one.")
            os.makedirs(location, exist_ok=True)
        retries: Any = {"max_retries": 4, "retry_timeout": timedelta(seconds=60)}
        with self._explained():
            self._store = (
                obstore.store.from_url(location, retry_config=retries) if remote else obstore.store.LocalStore(location)
            )

    def names(self, commit: str | None = None) -> dict[str, list[str]]:
        """By commit, with those that were published to last at the front."""
        with self._explained():
            found = self._store.list(f"results/{commit or ''}").collect()
        by_commit: dict[str, list[str]] = {}
        for item in sorted(found, key=lambda item: item["last_modified"], reverse=True):
            if named := _NAME.fullmatch(item["path"]):
                by_commit.setdefault(named[1], []).append(item["path"])
        return by_commit

    def add(self, published: Published) -> bool:
        """False if it was there already."""
        name = name_of(published.results)
        if any(name in names for names in self.names(published.results.commit).values()):
            return False
        with self._explained():
            self._store.put(name, _encode(published))
        return True

    def read(self, names: Iterable[str]) -> list[Published]:
        with ThreadPoolExecutor(_TRANSFERS) as pool:
            return list(pool.map(self._read, names))

    def _read(self, name: str) -> Published:
        with self._explained():
            data = bytes(self._store.get(name).bytes())
        where = printable(f"{self._location.rstrip('/')}/{name}")
        try:
            found = decode_versioned(data, Published, SCHEMA)
        except OtherSchema as other:
            raise UsageError(f"{where} {other}") from None
        except msgspec.DecodeError as error:
            raise UsageError(printable(f"{where} is damaged: {error}. Remove it, and publish it again.")) from None
        times = (one.median_ns for one in found.results.benchmarks if one.median_ns is not None)
        if found.results.commit != name.split("/")[1] or not all(0 < time < math.inf for time in times):
            raise UsageError(f"{where} has another commit, or a time that cannot be. Remove it, and publish it again.")
        return found

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = str(error).partition("\n\nDebug source")[0]
            raise CrossrigError(f"The history {self._location} cannot be used: {cause}") from None
