"""On a worker: one request, from placing its inputs to storing what it wrote as blobs."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from crossrig import machine
from crossrig.cache.blobs import BlobStore
from crossrig.cache.outputs import OutputFiles, narrow_modes
from crossrig.cluster.file_transfer import place_files, relinked
from crossrig.cluster.messages import ExecuteRequest
from crossrig.cluster.worker_workspace import WorkerWorkspace, plugins
from crossrig.engine.requests import CHECKPOINT, make_folders
from crossrig.engine.task_log import TaskLog
from crossrig.files.digests import hash_file
from crossrig.files.globs import escape_glob
from crossrig.files.index import FileIndex
from crossrig.files.locks import MachineLocks
from crossrig.files.removal import remove_path
from crossrig.files.secrets import Secrets
from crossrig.model.cancel import Cancel
from crossrig.model.content import Contents, Modes, digest_in
from crossrig.model.execution import Exit, Folder, Request, Setup


def execute_on_worker(
    message: ExecuteRequest,
    setup: Setup,
    workspace: WorkerWorkspace,
    blobs: BlobStore,
    threads: int,
    began: Callable[[], None],
) -> tuple[Exit, Contents, Modes, str | None]:
    """`setup` is what this worker has for it. Returns how it ended, what it wrote, and its log's digest."""
    root, request = workspace.root, _for_this_worker(message.request, setup, threads)
    with _holding_machine(message, setup, workspace.site.cancel):
        began()
        place_files(root, relinked(message.files, message.root, root), blobs.chunks, {})
        make_folders(workspace.site, request)
        executor = workspace.executors.prepared(setup.task, request.environment)
        with closing(TaskLog(root, request.label, workspace.events, Secrets(message.secrets))) as log:
            start = time.monotonic()
            exit_ = replace(executor.execute(request, log.write), seconds=time.monotonic() - start)
    written, logs = _written(root, request), {log.path: hash_file(root / log.path)} if log.path else {}
    if CHECKPOINT in request.folders and not exit_.problem:
        remove_path(workspace.site.locate(request.folders[CHECKPOINT]))
    modes = narrow_modes(f"{root}/", request.folder, written, machine.umask())
    for path, content in (written | logs).items():
        if digest := digest_in(content):
            blobs.add_file(digest, f"{root}/{path}", (root / path).stat().st_size)
    return exit_, relinked(written, root, message.root), modes, logs.get(log.path or "")


def _for_this_worker(request: Request, setup: Setup, threads: int) -> Request:
    folders = dict(request.folders)
    if CHECKPOINT in folders:  # The workspace will be gone, and the cache will not.
        folders[CHECKPOINT] = Folder("cache", folders[CHECKPOINT].path.removeprefix(".crossrig/"))
    return replace(
        request,
        variables={**setup.variables, **request.variables},
        environment=setup.environment,
        resources=setup.resources,
        network=request.network or setup.task.network,
        cpus=machine.usable_cpus() if request.alone else min(request.cpus, threads),
        folders=folders,
    )


@contextmanager
def _holding_machine(message: ExecuteRequest, setup: Setup, cancel: Cancel) -> Iterator[None]:
    locks, alone = MachineLocks(cancel), message.request.alone
    with ExitStack() as held:
        held.enter_context((locks.alone if alone else locks.working)(lambda: None))
        for name in sorted({*message.exclusive, *setup.task.exclusive}):
            held.enter_context(locks.resource(name, lambda: None))
        if alone and setup.device:
            held.enter_context(plugins().targets[setup.task.target].lease(setup.device))
        yield


def _written(root: Path, request: Request) -> Contents:
    index, more = FileIndex(root, None), filter(None, [*request.paths.values(), request.stdout])
    outputs = OutputFiles(index, request.folder, request.outputs).scan()
    return outputs | OutputFiles(index, "", map(escape_glob, more)).scan()
