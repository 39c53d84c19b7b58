"""One request's trip to a worker and back."""

import os
import queue
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path

from distributed import Future, KilledWorker

from crossrig.cache.entry import EMPTY_FOLDER, LINK, Outputs, blob_of
from crossrig.cluster import worker
from crossrig.cluster.connection import PATIENCE_SECONDS, Connection, WorkerLost
from crossrig.cluster.crews import Crew, Crews
from crossrig.cluster.messages import CHUNK, CPUS, Lacking, Parcel, Returned
from crossrig.cluster.shelf import lay_out, small_files
from crossrig.errors import Cancelled, CrossrigError
from crossrig.executors.interface import Exit, Output, Request, Site
from crossrig.files.globs import ancestors
from crossrig.files.index import hash_file
from crossrig.files.reach import reach

_MOST_TRIPS = 6
_AGAIN = b"--- its worker was lost, so it starts again ---\n"

Inbox = queue.SimpleQueue[tuple[str, bytes]]


class Dispatch:
    def __init__(
        self, connection: Connection, crews: Crews, crew: Crew, site: Site, inboxes: dict[str, Inbox], output: Output
    ) -> None:
        self._connection = connection
        self._crews = crews
        self._crew = crew
        self._site = site
        self._inboxes = inboxes
        self._output = output
        self._began = False
        self._printed = 0

    def perform(self, request: Request, secrets: list[str], exclusive: tuple[str, ...], only: str | None) -> Exit:
        """With `only`, it goes to that worker or to none."""
        root, crew = self._site.root, self._crew
        files = _manifest(root, request)
        sources = {digest: root / path for path, state in files.items() if (digest := blob_of(state))}
        inline, supplied = small_files(sources), None
        for _ in range(_MOST_TRIPS):
            key = f"crossrig-{os.urandom(12).hex()}"
            given = (request, root, files, inline, secrets, exclusive)
            parcel = Parcel(self._connection.session, key, crew.need, crew.finding.identity, *given)
            try:
                answer = self._await(parcel, only or supplied)
                if isinstance(answer, Returned):
                    return self._unpack(answer)
                for digest in answer.digests:
                    self._send(answer.worker, digest, sources[digest], key)
                supplied = answer.worker
            except WorkerLost:
                if only:
                    return Exit(None, "its worker was lost, and another's times would not be like those so far")
                supplied = None
        return Exit(None, "its worker was lost again and again. The task may be what kills it")

    def _await(self, parcel: Parcel, address: str | None) -> Returned | Lacking:
        request, members = parcel.request, self._members()
        if address and address not in members:
            raise WorkerLost
        threads = {one: self._connection.workers().get(one, {}).get("nthreads", 1) for one in members}
        cpus = threads[address] if address and request.alone else min(request.cpus, *threads.values())
        chosen = [address] if address else members
        inbox = self._inboxes[parcel.key] = Inbox()
        future = self._connection.client.submit(
            worker.perform,
            parcel,
            key=parcel.key,
            workers=chosen,
            resources={CPUS: cpus} | ({self._crew.resource: 1} if self._crew.resource else {}),
        )
        future.add_done_callback(lambda _: inbox.put(("done", b"")))
        try:
            while self._hear(inbox) != "done":
                self._site.cancel.check()
                if self._connection.workers().keys().isdisjoint(chosen):
                    raise WorkerLost  # Dask would wait for one of them to come back.
            return self._result(future)
        except Cancelled:
            future.cancel()
            deadline = time.monotonic() + PATIENCE_SECONDS
            while self._began and time.monotonic() < deadline and self._hear(inbox) != "ended":
                pass
            raise
        finally:
            del self._inboxes[parcel.key]
            future.release()

    def _members(self) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (members := self._crews.present(self._crew)):
            if time.monotonic() > deadline:
                raise CrossrigError("the cluster has lost every worker that could run it")
            self._site.cancel.sleep(0.2)
        return list(members)

    def _hear(self, inbox: Inbox) -> str | None:
        with suppress(queue.Empty):
            what, content = inbox.get(timeout=0.2)
            if what == "began":
                if self._began:
                    self._output(_AGAIN)
                self._began, self._printed = True, 0
            elif what == "printed":
                self._output(content)
                self._printed += len(content)
            elif what == "warning":
                self._site.warn(os.fsdecode(content))
            return what
        return None

    def _result(self, future: "Future[object]") -> Returned | Lacking:
        try:
            answer = future.result(timeout=6 * PATIENCE_SECONDS)
        except KilledWorker:
            raise CrossrigError("its worker was lost again and again. The task may be what kills it") from None
        except Exception as error:
            self._connection.workers()
            if isinstance(error, TimeoutError | CancelledError):
                raise WorkerLost from None
            raise CrossrigError(f"Dask could not run it: {error!r}") from None
        if not isinstance(answer, Returned | Lacking):
            raise WorkerLost  # It was closing.
        return answer

    def _send(self, address: str, digest: str, source: Path, upload: str) -> None:
        with open(source, "rb") as stream:
            last = False
            while not last:
                last = len(chunk := stream.read(CHUNK)) < CHUNK
                if not self._connection.ask_one(address, worker.receive, digest, upload, chunk, last):
                    raise CrossrigError(f"{source.relative_to(self._site.root)} changed while it was sent to a worker")

    def _unpack(self, answer: Returned) -> Exit:
        if odd := next((path for path in answer.files if {"", ".."}.intersection(path.split("/"))), None):
            raise CrossrigError(f"a worker sent back {odd!a}, which is outside the workspace")
        for chunk in self._chunks(answer, answer.log, self._printed) if answer.log else ():
            self._output(chunk)
        lay_out(self._site.root, answer.files, partial(self._chunks, answer))
        return answer.exit

    def _chunks(self, answer: Returned, digest: str, offset: int = 0) -> Iterator[bytes]:
        if digest in answer.blobs:
            yield answer.blobs[digest][offset:]
            return
        while True:
            yield (chunk := self._connection.ask_one(answer.worker, worker.hand_out, digest, offset))
            offset += len(chunk)
            if len(chunk) < CHUNK:
                return


def _manifest(root: Path, request: Request) -> Outputs:
    files: Outputs = {path: EMPTY_FOLDER for path in request.paths.values() if (root / path).is_dir()}
    for path, kind in reach(f"{root}/", request.inputs):
        if kind == "file":
            files[path] = request.inputs.get(path) or _state(root / path)
        else:
            files[path] = EMPTY_FOLDER if kind == "folder" else LINK + os.readlink(root / path)
    # What a link leads to outside the workspace is keyed, and a worker has something else there. So it goes as a file.
    for path in request.inputs if any(state.startswith(LINK) for state in files.values()) else ():
        if (root / path).is_file() and not (real := (root / path).resolve()).is_relative_to(root):
            for above in ancestors(path):
                files.pop(above, None)
            files[path] = _state(real)
    return files


def _state(file: Path) -> str:
    return hash_file(file) + ("x" if file.stat().st_mode & 0o100 else "")
