"""On the client: sending one request to a worker, and taking back what it wrote."""

import os
import queue
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path

from distributed import Future, KilledWorker

from crossrig.cluster import worker
from crossrig.cluster.connection import PATIENCE_SECONDS, ClusterConnection, WorkerLost
from crossrig.cluster.file_transfer import files_to_send, place_files, small_files
from crossrig.cluster.messages import CHUNK, CPUS, ExecuteRequest, ExecuteResponse, MissingBlobs, Update
from crossrig.cluster.worker_pools import WorkerPool, WorkerPools
from crossrig.model.content import digest_in
from crossrig.model.errors import Cancelled, CrossrigError
from crossrig.model.execution import Exit, Output, Request, Site

_MOST_ATTEMPTS = 6
_AGAIN = b"--- its worker was lost, so it starts again ---\n"

Inbox = queue.SimpleQueue[tuple[Update, bytes]]


class RemoteCall:
    def __init__(
        self,
        connection: ClusterConnection,
        pools: WorkerPools,
        pool: WorkerPool,
        site: Site,
        inboxes: dict[str, Inbox],
        output: Output,
    ) -> None:
        self._connection = connection
        self._pools = pools
        self._pool = pool
        self._site = site
        self._inboxes = inboxes
        self._output = output
        self._lease = connection.lease
        self._began = False
        self._printed = 0

    def execute(self, request: Request, secrets: list[str], exclusive: tuple[str, ...], only: str | None) -> Exit:
        """With `only`, it goes to that worker or to none."""
        root, pool = self._site.root, self._pool
        files = files_to_send(root, request)
        sources = {digest: root / path for path, content in files.items() if (digest := digest_in(content))}
        inline, supplied = small_files(sources), None
        for _ in range(_MOST_ATTEMPTS):
            key = f"crossrig-{os.urandom(12).hex()}"
            given = (request, root, files, inline, secrets, exclusive, self._lease)
            message = ExecuteRequest(
                self._connection.session, key, pool.requirements, pool.capabilities.identity, *given
            )
            try:
                answer = self._await(message, only or supplied)
                if isinstance(answer, ExecuteResponse):
                    return self._unpack(answer)
                for digest in answer.digests:
                    self._send(answer.worker, digest, sources[digest], key)
                supplied = answer.worker
            except WorkerLost:
                if only:
                    return Exit(None, "its worker was lost, and another's times would not be like those so far")
                supplied = None
        return Exit(None, "its worker was lost again and again. The task may be what kills it")

    def _await(self, message: ExecuteRequest, address: str | None) -> ExecuteResponse | MissingBlobs:
        request, members = message.request, self._members()
        if address and address not in members:
            raise WorkerLost
        threads = {one: self._connection.workers().get(one, {}).get("nthreads", 1) for one in members}
        cpus = threads[address] if address and request.alone else min(request.cpus, *threads.values())
        chosen = [address] if address else members
        inbox = self._inboxes[message.key] = Inbox()
        future = self._connection.client.submit(
            worker.execute,
            message,
            key=message.key,
            workers=chosen,
            resources={CPUS: cpus} | ({self._pool.resource: 1} if self._pool.resource else {}),
        )
        future.add_done_callback(lambda _: inbox.put((Update.DONE, b"")))
        try:
            while self._receive(inbox) != Update.DONE:
                self._site.cancel.check()
                if self._connection.workers().keys().isdisjoint(chosen):
                    raise WorkerLost  # Dask would wait for one of them to come back.
            return self._result(future)
        except Cancelled:
            future.cancel()
            deadline = time.monotonic() + PATIENCE_SECONDS
            while self._began and time.monotonic() < deadline and self._receive(inbox) != Update.ENDED:
                pass
            raise
        finally:
            del self._inboxes[message.key]
            future.release()

    def _members(self) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (members := self._pools.present(self._pool)):
            if time.monotonic() > deadline:
                raise CrossrigError("the cluster has lost every worker that could run it")
            self._site.cancel.sleep(0.2)
        return list(members)

    def _receive(self, inbox: Inbox) -> Update | None:
        with suppress(queue.Empty):
            what, content = inbox.get(timeout=0.2)
            if what == Update.BEGAN:
                if self._began:
                    self._output(_AGAIN)
                self._began, self._printed = True, 0
            elif what == Update.PRINTED:
                self._output(content)
                self._printed += len(content)
            elif what == Update.WARNING:
                self._site.warn(os.fsdecode(content))
            return what
        return None

    def _result(self, future: "Future[object]") -> ExecuteResponse | MissingBlobs:
        try:
            answer = future.result(timeout=6 * PATIENCE_SECONDS)
        except KilledWorker:
            raise CrossrigError("its worker was lost again and again. The task may be what kills it") from None
        except Exception as error:
            self._connection.workers()
            if isinstance(error, TimeoutError | CancelledError):
                raise WorkerLost from None
            raise CrossrigError(f"Dask could not run it: {error!r}") from None
        if not isinstance(answer, ExecuteResponse | MissingBlobs):
            raise WorkerLost  # It was closing.
        return answer

    def _send(self, address: str, digest: str, source: Path, upload: str) -> None:
        with open(source, "rb") as stream:
            last = False
            while not last:
                last = len(chunk := stream.read(CHUNK)) < CHUNK
                if not self._connection.ask_one(address, worker.upload_chunk, self._lease, digest, upload, chunk, last):
                    raise CrossrigError(f"{source.relative_to(self._site.root)} changed while it was sent to a worker")

    def _unpack(self, answer: ExecuteResponse) -> Exit:
        if odd := next((path for path in answer.files if {"", ".."}.intersection(path.split("/"))), None):
            raise CrossrigError(f"a worker sent back {odd!a}, which is outside the workspace")
        for chunk in self._chunks(answer, answer.log, self._printed) if answer.log else ():
            self._output(chunk)
        place_files(self._site.root, answer.files, partial(self._chunks, answer), answer.modes)
        return answer.exit

    def _chunks(self, answer: ExecuteResponse, digest: str, offset: int = 0) -> Iterator[bytes]:
        if digest in answer.blobs:
            yield answer.blobs[digest][offset:]
            return
        while True:
            chunk = self._connection.ask_one(answer.worker, worker.download_chunk, self._lease, digest, offset)
            yield chunk
            offset += len(chunk)
            if len(chunk) < CHUNK:
                return
