"""The stage after a hit: making sure that outputs which are known by digest are really in the workspace."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from crossrig.cache.action_cache import Damaged
from crossrig.cache.entry import CacheEntry
from crossrig.cache.outputs import OutputFiles, write_files
from crossrig.engine.context import RunContext
from crossrig.engine.records import Hit, Provided
from crossrig.engine.task_log import log_path
from crossrig.engine.test_protocol import report_path
from crossrig.engine.trash import clear_outputs
from crossrig.files.removal import remove_path
from crossrig.model.content import Contents, contents_of
from crossrig.model.errors import CrossrigError
from crossrig.model.task import Task


class CannotRestore(CrossrigError):
    """A task was taken as a hit, but its files have proved damaged. The message is the whole warning."""


def restore(context: RunContext, hit: Hit) -> None:
    """Put back its outputs, its log and its test report."""
    label = hit.action.task.label
    waiting = partial(context.events.note, f"{label} waits for another run that is using it.")
    with context.output_locks.hold(label, context.cancel, waiting=waiting):
        _restore(context, hit)


def restore_if_quick(context: RunContext, hit: Hit) -> bool:
    """Whether its files are now in place. It waits for nothing, and copies only what is small."""
    task, entry, cache = hit.action.task, hit.entry, context.cache
    if not _missing_records(context, hit) and _output_files(context, task).scan() == entry.outputs:
        return True
    if cache.is_remote(entry) or not cache.is_small(entry) or not context.output_locks.acquire(task.label):
        return False
    try:
        _restore(context, hit)
    finally:
        context.output_locks.release(task.label)
    return True


@contextmanager
def reading(context: RunContext, dependencies: Sequence[Provided]) -> Iterator[None]:
    """Have these tasks' outputs in place, and keep other runs from replacing them.

    They come dependencies first, so that all runs take locks in one order.
    """
    with ExitStack() as held:
        for dep in dependencies:
            if dep.outputs:
                _lock_for_reading(context, dep)
                held.callback(context.output_locks.release, dep.task.label)
        yield


def _restore(context: RunContext, hit: Hit) -> None:
    """The caller holds the task's lock alone. Another run may have restored the files since it last looked."""
    task, entry, index = hit.action.task, hit.entry, context.workspace.index
    context.workspace.snapshot.expect_changes()
    _write_outputs(context, task, entry)
    if records := _missing_records(context, hit):
        for path in records:
            remove_path(index.prefix + path)
        _write(context, entry, lambda: write_files(index.prefix, records, context.cache.blobs.chunks, {}))


def _write_outputs(context: RunContext, task: Task, entry: CacheEntry) -> None:
    def replace_outputs() -> str | None:
        clear_outputs(context, task, files.scan() if waits_for_download else found, entry.outputs)
        context.output_records.put(task, entry.outputs)
        return files.restore(entry.outputs, entry.modes, context.cache.blobs)

    files, waits_for_download = _output_files(context, task), context.cache.is_remote(entry)
    if (found := files.scan()) != entry.outputs:
        _write(context, entry, replace_outputs)


def _write(context: RunContext, entry: CacheEntry, write: Callable[[], str | None]) -> None:
    try:
        context.cache.download(entry)
        if write():
            context.cache.verify(entry)
            raise Damaged("a stored file changed while it was read")
    except Damaged as damage:
        raise CannotRestore(damage.warning(entry.label)) from None


def _lock_for_reading(context: RunContext, dep: Provided) -> None:
    label, locks, files = dep.task.label, context.output_locks, _output_files(context, dep.task)
    while True:
        if locks.acquire(label, shared=True):
            with ExitStack() as unless_in_place:
                unless_in_place.callback(locks.release, label)
                if files.scan() == dep.outputs:
                    unless_in_place.pop_all()
                    return
            # Never wait to hold it alone: another reader may restore it first, and then keep it for long.
            if locks.acquire(label):
                try:
                    _restore_dependency(context, dep)
                finally:
                    locks.release(label)
                continue
        context.cancel.sleep(0.01)


def _restore_dependency(context: RunContext, dep: Provided) -> None:
    if dep.entry:
        _write_outputs(context, dep.task, dep.entry)
    if path := _output_files(context, dep.task).difference(dep.outputs):
        raise CrossrigError(f"something else changed {path}, among the outputs of {dep.task.label}, during this run")


def record_files(entry: CacheEntry) -> Contents:
    """Its log and its report."""
    records = ((log_path, entry.log), (report_path, entry.report))
    return {where(entry.label): digest for where, digest in records if digest}


def _missing_records(context: RunContext, hit: Hit) -> Contents:
    if not (wanted := record_files(hit.entry)):
        return {}
    found = contents_of(context.workspace.index.states(wanted))
    return {path: digest for path, digest in wanted.items() if found.get(path) != digest}


def _output_files(context: RunContext, task: Task) -> OutputFiles:
    return OutputFiles(context.workspace.index, task.folder, task.outputs)
