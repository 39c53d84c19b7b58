"""The functions that a run calls on a Dask worker."""

import asyncio
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import get_worker

from crossrig.cache.entry import blob_of
from crossrig.cache.pruning import size_limit
from crossrig.cancel import Cancel
from crossrig.cluster.bench import Bench, finding_of, open_bench
from crossrig.cluster.errand import Errand
from crossrig.cluster.messages import CPUS, SMALL, TOPIC, Finding, Lacking, Need, Parcel, Refusal, Returned
from crossrig.cluster.shelf import Shelf
from crossrig.errors import Cancelled, CrossrigError
from crossrig.executors.interface import Exit
from crossrig.running.events import Event, Events, Notice, Printed
from crossrig.running.step import Step

_TICK_SECONDS = 0.1
_REMEMBERED = 1000
_found: OrderedDict[tuple[str, str], Step | Refusal] = OrderedDict()
"""By session and need. A worker looks again in each run, since a device or a tool may have come or gone."""


async def enlist(device: str | None = None, *, exclusive: bool = False, dask_worker: Any) -> None:
    """Declare its CPUs, or a device that it has found, unless whoever started it has."""
    threads, name = dask_worker.state.nthreads, device or CPUS
    if name not in dask_worker.state.total_resources:
        await dask_worker.set_resources(**{name: 1 if exclusive else threads})
    if not device:
        await asyncio.to_thread(_shelf(dask_worker).trim, size_limit())


async def survey(session: str, need: Need, equip: bool, dask_worker: Any) -> Finding | Refusal:
    def look() -> Step | Refusal:
        try:
            with open_bench(need, _folder(dask_worker), Cancel(), Events([])) as bench:
                return _remembered(session, need, bench) if equip else bench.look(equip=False)
        except CrossrigError as error:
            return Refusal(str(error), failed=True)

    found = await asyncio.to_thread(look)
    return finding_of(found) if isinstance(found, Step) else found


async def receive(digest: str, upload: str, chunk: bytes, last: bool, dask_worker: Any) -> bool:
    return await asyncio.to_thread(_shelf(dask_worker).write, digest, upload, chunk, last=last)


async def hand_out(digest: str, offset: int, dask_worker: Any) -> bytes:
    return await asyncio.to_thread(_shelf(dask_worker).read, digest, offset)


def perform(parcel: Parcel) -> Returned | Lacking | None:
    """The Dask task. None if it was cancelled."""
    worker = get_worker()
    shelf = _shelf(worker)
    for digest, content in parcel.blobs.items():
        if not shelf.has(digest):
            shelf.write(digest, parcel.key, content, last=True)
    if lacking := {digest for digest in map(blob_of, parcel.files.values()) if digest and not shelf.has(digest)}:
        return Lacking(worker.address, lacking)
    line = _Line(worker, parcel.key)
    try:
        with line.attended(), open_bench(parcel.need, _folder(worker), line.cancel, line.events) as bench:
            step = _remembered(parcel.session, parcel.need, bench)
            if isinstance(step, Refusal) or finding_of(step).identity != parcel.identity:
                raise CrossrigError("its environment, tools or device have changed during this run")
            try:
                errand = Errand(parcel, step, bench, shelf, line.events)
                exit_, files, log = errand.perform(worker.state.nthreads, lambda: line.say("began"))
            except CrossrigError as error:
                raise CrossrigError(bench.explained(error)) from None
    except Cancelled:
        return None
    except (CrossrigError, OSError) as error:
        return Returned(worker.address, Exit(None, f"on the worker {worker.name}: {error}"), {}, {}, None)
    digests = filter(None, [log, *map(blob_of, files.values())])
    return Returned(worker.address, exit_, files, shelf.small(digests), log)


class _Line:
    """Tells the run what a task prints, and hears when it is no longer wanted."""

    def __init__(self, worker: Any, key: str) -> None:
        self._worker = worker
        self._key = key
        self._unsent = bytearray()
        self._overrun = False
        self.cancel = Cancel()
        self.events = Events([self._hear])

    def say(self, what: str, content: bytes = b"") -> None:
        self._worker.log_event(TOPIC, [self._key, what, content])

    @contextmanager
    def attended(self) -> Iterator[None]:
        ended = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(ended,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
            self.say("ended")

    def _hear(self, event: Event) -> None:
        if isinstance(event, Notice) and event.level == "warning":
            self.say("warning", os.fsencode(event.text))
        elif isinstance(event, Printed) and event.name.startswith("//"):
            # The scheduler keeps its latest events, so the rest of a flood comes only at the end, as a file.
            self._overrun |= len(self._unsent) > 16 * SMALL
            if not self._overrun:
                self._unsent += event.data

    def _watch(self, ended: threading.Event) -> None:
        while not ended.wait(_TICK_SECONDS):
            # Dask cannot stop a thread. It marks the task so when its future is dropped, or its client has gone.
            task = self._worker.state.tasks.get(self._key)
            if task is None or task.state == "cancelled" or self._worker.status.name.startswith("clos"):
                self.cancel.request()
            if printed := bytes(self._unsent[:SMALL]):
                del self._unsent[: len(printed)]
                self.say("printed", printed)


def _remembered(session: str, need: Need, bench: Bench) -> Step | Refusal:
    if (found := _found.get((session, need.name))) is None:
        found = _found[session, need.name] = bench.look(equip=True)
        if len(_found) > _REMEMBERED:
            _found.popitem(last=False)
    return found


def _folder(worker: Any) -> Path:
    """Dask removes it when the worker ends."""
    return Path(worker.local_directory)


def _shelf(worker: Any) -> Shelf:
    return Shelf(_folder(worker) / "crossrig-blobs")
