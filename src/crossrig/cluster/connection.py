"""A run's link to a Dask scheduler, on which no wait is without end."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import dask
from distributed import Client

from crossrig.cluster import worker
from crossrig.model.cancel import Cancel
from crossrig.model.errors import CrossrigError, UsageError

PATIENCE_SECONDS = 5.0
"""For a scheduler to answer, and for a first worker or a restarted one to come."""
Workers = dict[str, dict[str, Any]]


class WorkerLost(Exception):
    pass


class ClusterConnection:
    def __init__(self, address: str, cancel: Cancel) -> None:
        self.session = os.urandom(8).hex()
        self._address = address
        self._cancel = cancel
        self._workers: Workers = {}
        self._listed = 0.0
        self._listing = threading.Lock()
        self._lease: Any = None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # What matters is raised, and said once.
        # A client that failed to connect must be closed too, or Python waits for it when it exits.
        self.client: Any = Client.__new__(Client)
        try:
            with dask.config.set({"distributed.comm.timeouts.connect": PATIENCE_SECONDS}):
                Client.__init__(self.client, address, timeout=PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
            self.close()
            cause = error.__cause__ or error
            raise UsageError(f"--executor dask: no scheduler answers at {address}: {cause}") from None
        try:
            self._wait_for_a_worker()
        except BaseException:
            self.close()
            raise

    @property
    def lease(self) -> str | None:
        return str(self._lease.key) if self._lease else None

    def take_lease(self) -> None:
        """Workers keep the files of later requests only for this run. Dask drops a future however its client ends."""
        if not self._lease:
            self._lease = self.client.submit(int, key=f"crossrig-lease-{self.session}")

    def workers(self) -> Workers:
        """Those that are there now. One that has just come is given its resources first."""
        with self._listing:
            if self.client.status != "running":
                raise CrossrigError(f"the connection to the scheduler at {self._address} was lost")
            if time.monotonic() > self._listed + 0.5:
                self._list()
            return self._workers

    def ask(self, addresses: Collection[str], function: Callable[..., Any], *arguments: Any, **more: Any) -> Any:
        """Each worker's answer, or the exception in its place. One that dies is not waited for."""
        calls = {address: self._call(address, function, arguments, more) for address in addresses}
        while wait([call for address, call in calls.items() if address in self.workers()], 0.1).not_done:
            self._cancel.check()
        return {address: call.result() for address, call in calls.items() if call.done()}

    def ask_one(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        answer = self.ask([address], function, *arguments).get(address, WorkerLost())
        if isinstance(answer, Exception):
            raise WorkerLost(str(answer))
        return answer

    def close(self) -> None:
        with suppress(OSError):
            self.client.close(timeout=PATIENCE_SECONDS)

    def _call(self, address: str, function: Callable[..., Any], arguments: Any, more: Any) -> Future[Any]:
        answer: Future[Any] = Future()

        def call() -> None:
            try:
                answer.set_result(self.client.run(function, *arguments, workers=[address], **more)[address])
            except Exception as error:
                answer.set_result(error)

        threading.Thread(target=call, daemon=True).start()
        return answer

    def _list(self) -> None:
        try:
            found = self.client.sync(
                self.client.scheduler.identity, n_workers=-1, callback_timeout=6 * PATIENCE_SECONDS
            )
        except (OSError, AttributeError):
            raise CrossrigError(f"the scheduler at {self._address} no longer answers") from None
        running = {address: about for address, about in found["workers"].items() if about["status"] != "closing"}
        new = {address: self._call(address, _version, (), {}) for address in running.keys() - self._workers.keys()}
        wait(new.values(), 4 * PATIENCE_SECONDS)
        for address, call in new.items():
            theirs = call.result() if call.done() else OSError()
            if isinstance(theirs, OSError):
                del running[address]
            elif theirs != version("crossrig"):
                has = "cannot import crossrig" if isinstance(theirs, Exception) else f"has crossrig {theirs}"
                name = running[address]["name"]
                raise UsageError(f"The worker {name} {has}. Install crossrig[dask] {version('crossrig')} on each.")
        wait(
            [self._call(address, worker.declare_resources, (), {}) for address in new.keys() & running],
            4 * PATIENCE_SECONDS,
        )
        self._workers, self._listed = running, time.monotonic()

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.workers():
            if time.monotonic() > deadline:
                raise UsageError(f"--executor dask: the cluster at {self._address} has no worker.")
            self._cancel.sleep(0.1)


def _version() -> str:
    return version("crossrig")
