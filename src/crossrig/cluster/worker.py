"""The functions that a run calls on a Dask worker."""

import asyncio
import os
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from distributed import get_worker
from distributed.compatibility import PeriodicCallback

from crossrig.cache.blobs import SMALL, BlobStore, files_beneath
from crossrig.cache.pruning import size_limit
from crossrig.cluster.file_transfer import small_files
from crossrig.cluster.messages import (
    CHUNK,
    CPUS,
    TOPIC,
    Capabilities,
    ExecuteRequest,
    ExecuteResponse,
    MissingBlobs,
    Requirements,
    Unsupported,
    Update,
)
from crossrig.cluster.remote_execution import execute_on_worker
from crossrig.cluster.worker_workspace import WorkerWorkspace, capabilities_of, open_worker_workspace
from crossrig.files.digests import read_chunks
from crossrig.files.removal import remove_path
from crossrig.model.cancel import Cancel
from crossrig.model.content import digest_in
from crossrig.model.errors import Cancelled, CrossrigError
from crossrig.model.events import Event, EventBus, Notice, Printed
from crossrig.model.execution import Exit, Setup

_TICK_SECONDS = 0.1
_LEASED = "crossrig-leased-blobs"
_LEASE_CHECK_MILLISECONDS = 1000
_REMEMBERED = 1000
_found: OrderedDict[tuple[str, str], Setup | Unsupported] = OrderedDict()
"""By session and requirements. A worker looks again in each run, since a device or a tool may have come or gone."""


async def declare_resources(device: str | None = None, *, exclusive: bool = False, dask_worker: Any) -> None:
    """Declare its CPUs, or a device that it has found, unless whoever started it has."""
    threads, name = dask_worker.state.nthreads, device or CPUS
    if name not in dask_worker.state.total_resources:
        await dask_worker.set_resources(**{name: 1 if exclusive else threads})
    if _LEASED not in dask_worker.periodic_callbacks:
        check = PeriodicCallback(partial(_remove_expired, dask_worker), _LEASE_CHECK_MILLISECONDS)
        dask_worker.periodic_callbacks[_LEASED] = check  # Dask stops these when the worker closes.
        check.start()
    if not device:
        await asyncio.to_thread(_trim, _blobs(dask_worker), size_limit())


async def check_capabilities(
    session: str, requirements: Requirements, with_tools: bool, dask_worker: Any
) -> Capabilities | Unsupported:
    def resolve() -> Setup | Unsupported:
        try:
            with open_worker_workspace(requirements, _folder(dask_worker), Cancel(), EventBus([])) as workspace:
                return (
                    _remembered(session, requirements, workspace) if with_tools else workspace.resolve(with_tools=False)
                )
        except CrossrigError as error:
            return Unsupported(str(error), failed=True)

    found = await asyncio.to_thread(resolve)
    return capabilities_of(found) if isinstance(found, Setup) else found


async def upload_chunk(lease: str | None, digest: str, upload: str, chunk: bytes, last: bool, dask_worker: Any) -> bool:
    return await asyncio.to_thread(_append, _blobs(dask_worker, lease), digest, upload, chunk, last)


async def download_chunk(lease: str | None, digest: str, offset: int, dask_worker: Any) -> bytes:
    return await asyncio.to_thread(_read, _blobs(dask_worker, lease), digest, offset)


def execute(message: ExecuteRequest) -> ExecuteResponse | MissingBlobs | None:
    """The Dask task. None if it was cancelled."""
    worker = get_worker()
    blobs = _blobs(worker, message.lease)
    if message.lease:
        _borrow(_blobs(worker), blobs, filter(None, map(digest_in, message.files.values())))
    for digest, content in message.blobs.items():
        if not _use(blobs, digest):
            blobs.add(digest, [content])
    if missing := {digest for digest in map(digest_in, message.files.values()) if digest and not _use(blobs, digest)}:
        return MissingBlobs(worker.address, missing)
    relay = _Relay(worker, message.key)
    try:
        with (
            relay.running(),
            open_worker_workspace(message.requirements, _folder(worker), relay.cancel, relay.events) as workspace,
        ):
            setup = _remembered(message.session, message.requirements, workspace)
            if isinstance(setup, Unsupported) or capabilities_of(setup).identity != message.identity:
                raise CrossrigError("its environment, tools or device have changed during this run")
            try:
                began = partial(relay.say, Update.BEGAN)
                exit_, files, modes, log = execute_on_worker(
                    message, setup, workspace, blobs, worker.state.nthreads, began
                )
            except CrossrigError as error:
                raise CrossrigError(workspace.explained(error)) from None
    except Cancelled:
        return None
    except (CrossrigError, OSError) as error:
        return ExecuteResponse(worker.address, Exit(None, f"on the worker {worker.name}: {error}"), {}, {}, {}, None)
    digests = filter(None, [log, *map(digest_in, files.values())])
    return ExecuteResponse(
        worker.address, exit_, files, modes, small_files({digest: Path(blobs.path(digest)) for digest in digests}), log
    )


class _Relay:
    """Tells the run what a task prints, and hears when it is no longer wanted."""

    def __init__(self, worker: Any, key: str) -> None:
        self._worker = worker
        self._key = key
        self._unsent = bytearray()
        self._overrun = False
        self.cancel = Cancel()
        self.events = EventBus([self._receive])

    def say(self, what: Update, content: bytes = b"") -> None:
        self._worker.log_event(TOPIC, [self._key, what.value, content])

    @contextmanager
    def running(self) -> Iterator[None]:
        ended = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(ended,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
            self.say(Update.ENDED)

    def _receive(self, event: Event) -> None:
        if isinstance(event, Notice) and event.level == "warning":
            self.say(Update.WARNING, os.fsencode(event.text))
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
                self.say(Update.PRINTED, printed)


def _remembered(session: str, requirements: Requirements, workspace: WorkerWorkspace) -> Setup | Unsupported:
    if (found := _found.get((session, requirements.name))) is None:
        found = _found[session, requirements.name] = workspace.resolve(with_tools=True)
        if len(_found) > _REMEMBERED:
            _found.popitem(last=False)
    return found


def _folder(worker: Any) -> Path:
    """Dask removes it when the worker ends."""
    return Path(worker.local_directory)


def _blobs(worker: Any, lease: str | None = None) -> BlobStore:
    folder = _folder(worker) / (_LEASED if lease else "crossrig-blobs")
    folder.mkdir(mode=0o700, exist_ok=True)
    if lease:
        (folder := folder / lease).mkdir(exist_ok=True)
    return BlobStore(folder)


def _borrow(kept: BlobStore, leased: BlobStore, digests: Iterable[str]) -> None:
    """What the worker has from earlier runs need not be sent again."""
    for digest in digests:
        if _use(kept, digest):
            with suppress(OSError):  # It is there already, or else it will be asked for.
                Path(leased.path(digest)).parent.mkdir(exist_ok=True)
                os.link(kept.path(digest), leased.path(digest))


async def _remove_expired(worker: Any) -> None:
    """The files of each run that has ended, if they may hold a secret."""
    if folders := {folder.name: folder for folder in (_folder(worker) / _LEASED).glob("*")}:
        with suppress(OSError):  # The next check tries again.
            for lease, state in (await worker.scheduler.get_task_status(keys=[*folders])).items():
                if state is None:
                    await asyncio.to_thread(remove_path, folders[lease])


def _use(blobs: BlobStore, digest: str) -> bool:
    """Whether it is there. It then counts as just used."""
    with suppress(FileNotFoundError):
        os.utime(blobs.path(digest))
        return True
    return False


def _append(blobs: BlobStore, digest: str, upload: str, chunk: bytes, last: bool) -> bool:
    """False if the whole does not have its digest."""
    so_far = blobs.folder / f"{digest}.{upload}"
    with open(so_far, "ab") as stream:
        stream.write(chunk)
    if not last:
        return True
    added = blobs.add(digest, read_chunks(so_far))
    so_far.unlink()
    return added


def _read(blobs: BlobStore, digest: str, offset: int) -> bytes:
    with open(blobs.path(digest), "rb") as stream:
        stream.seek(offset)
        return stream.read(CHUNK)


def _trim(blobs: BlobStore, limit: int) -> None:
    """The least recently used go first."""
    for path, status in sorted(files_beneath(blobs.folder).items(), key=lambda item: -item[1].st_mtime):
        if (limit := limit - status.st_size) < 0:
            remove_path(path)
