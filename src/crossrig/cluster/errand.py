"""On a worker: one request, from laying out its inputs to shelving what it wrote."""

import glob
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import msgspec

from crossrig import machine
from crossrig.cache.entry import Outputs, blob_of
from crossrig.cache.outputs import OutputFiles
from crossrig.cluster.bench import Bench, plugins
from crossrig.cluster.messages import Parcel
from crossrig.cluster.shelf import Shelf, lay_out, relinked
from crossrig.executors.interface import Exit, Folder, Request
from crossrig.files.index import FileIndex, hash_file
from crossrig.files.removal import remove
from crossrig.graph.task import Task
from crossrig.locks import MachineLocks
from crossrig.running.events import Events
from crossrig.running.log import Log
from crossrig.running.requests import CHECKPOINT, make_folders
from crossrig.running.secrets import Secrets
from crossrig.running.step import Step


class Errand:
    def __init__(self, parcel: Parcel, step: Step, bench: Bench, shelf: Shelf, events: Events) -> None:
        """`step` is what this worker has found for the parcel's need."""
        self._parcel = parcel
        self._step = step
        self._bench = bench
        self._shelf = shelf
        self._events = events

    def perform(self, threads: int, began: Callable[[], None]) -> tuple[Exit, Outputs, str | None]:
        """Returns how it ended, the files that it wrote, and its log's digest."""
        parcel, root, request = self._parcel, self._bench.root, self._request(threads)
        with ExitStack() as held:
            self._hold_machine(held, request)
            began()
            lay_out(root, relinked(parcel.files, parcel.root, root), self._shelf.chunks)
            make_folders(self._bench.site, request)
            executor = self._bench.placement.prepared(self._step.task, request.environment)
            with closing(Log(root, request.label, self._events, Secrets(parcel.secrets))) as log:
                start = time.monotonic()
                exit_ = executor.execute(request, log.write)
                exit_ = msgspec.structs.replace(exit_, seconds=time.monotonic() - start)
        written = self._written(request)
        if CHECKPOINT in request.folders and not exit_.problem:
            remove(self._bench.site.locate(request.folders[CHECKPOINT]))
        sources = {digest: root / path for path, state in written.items() if (digest := blob_of(state))}
        logged = hash_file(root / log.path) if log.path else None
        for digest, source in (sources | ({logged: root / log.path} if logged and log.path else {})).items():
            source.parent.chmod(0o700)  # The task may have made it read-only.
            self._shelf.take(digest, source)
        return exit_, relinked(written, root, parcel.root), logged

    def _request(self, threads: int) -> Request:
        request, step = self._parcel.request, self._step
        folders = dict(request.folders)
        if CHECKPOINT in folders:  # The workspace will be gone, and the cache will not.
            folders[CHECKPOINT] = Folder("cache", folders[CHECKPOINT].path.removeprefix(".crossrig/"))
        return msgspec.structs.replace(
            request,
            variables=step.found | request.variables,
            environment=step.environment,
            resources=step.resources,
            network=request.network or step.task.network,
            cpus=machine.usable_cpus() if request.alone else min(request.cpus, threads),
            folders=folders,
        )

    def _hold_machine(self, held: ExitStack, request: Request) -> None:
        locks, step = MachineLocks(self._bench.site.cancel), self._step
        held.enter_context((locks.alone if request.alone else locks.working)(lambda: None))
        for name in sorted({*self._parcel.exclusive, *step.task.exclusive}):
            held.enter_context(locks.resource(name, lambda: None))
        if request.alone and step.device:
            held.enter_context(plugins().targets[step.task.target].lease(step.device))

    def _written(self, request: Request) -> Outputs:
        index, more = FileIndex(self._bench.root, None), filter(None, [*request.paths.values(), request.stdout])
        tasks = (
            Task(label=request.label, folder=request.folder, outputs=request.outputs),
            Task(label=request.label, folder="", outputs=tuple(map(glob.escape, more))),
        )
        return {path: state for task in tasks for path, state in OutputFiles(index, task).scan().items()}
