"""What the stages of one run share: the workspace, the options, the cache and the executors."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial

from crossrig import machine
from crossrig.cache.action_cache import ActionCache
from crossrig.cache.entry import CacheEntry
from crossrig.engine.executor_pool import ExecutorPool
from crossrig.engine.last_runs import LastRuns
from crossrig.engine.local_machine import LocalMachine
from crossrig.engine.options import RunOptions
from crossrig.engine.output_records import OutputRecords
from crossrig.engine.tools import ToolFinder, is_dependency_output
from crossrig.files.locks import Locks, MachineLocks, open_locks
from crossrig.graph.selection import Selection
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import UsageError
from crossrig.model.events import EventBus
from crossrig.model.execution import Site
from crossrig.model.extensions import ExecutorType
from crossrig.model.remote_store import Unavailable
from crossrig.model.task import Task
from crossrig.plugins.loading import Plugins
from crossrig.remote.provenance import read_provenance
from crossrig.remote.settings import RemoteCacheSettings


class RunContext:
    """It holds nothing about any one task. With `dry`, setting up an environment raises NeedsSetup."""

    def __init__(
        self,
        workspace: Workspace,
        selection: Selection,
        options: RunOptions,
        executor_types: Mapping[str, ExecutorType],
        events: EventBus,
        cancel: Cancel,
        *,
        dry: bool = False,
    ) -> None:
        self.workspace = workspace
        self.selection = selection
        self.options = options
        self.events = events
        self.cancel = cancel
        self.environ = dict(os.environ)
        self.cpus = options.cpus or machine.usable_cpus()
        self.site = Site(
            workspace.root,
            machine.cache_folder(),
            workspace.recipes,
            workspace.pins,
            cancel,
            events.warn,
            options.recorded,
            options.sandbox,
        )
        self.cache = _open_cache(self.site, options.remote, workspace.plugins)
        self.executors = ExecutorPool(
            executor_types, options.executor, self.site, events, _refuse_setup if dry else self.working
        )
        tools = ToolFinder(workspace.index, workspace.targets, cancel, partial(is_dependency_output, workspace))
        self.machine = LocalMachine(workspace.root, workspace.targets, self.executors, tools, self.environ)
        self.imported = read_provenance(workspace.state)
        self.last_runs = LastRuns(workspace.state)
        self.output_records = OutputRecords(workspace)
        self.umask = machine.umask()
        if self.cache.read_only:
            events.warn(f"The cache {self.site.cache_folder} is read-only. Its results are used, and none is added.")

    def is_selected(self, task: Task) -> bool:
        return task.label in self.selection.chosen

    def wants_outputs(self, task: Task, entry: CacheEntry) -> bool:
        """Whether a hit's files are put in place even if no task reads them."""
        return self.is_selected(task) or (task.always_restored and not self.cache.is_remote(entry))

    def is_interactive(self, task: Task) -> bool:
        return self.options.interactive and self.is_selected(task)

    @cached_property
    def machine_locks(self) -> MachineLocks:
        return MachineLocks(self.cancel)

    @cached_property
    def output_locks(self) -> Locks:
        """By label. A task's lock is held alone to write its outputs, and shared to read them."""
        return open_locks(self.workspace.state / "lock")

    @contextmanager
    def working(self) -> Iterator[None]:
        """Wait for any measurement on this machine, and hold off the next."""
        self.workspace.snapshot.expect_changes()
        with self.machine_locks.working(self._note_waiting):
            yield

    def wait_for_measurements(self) -> None:
        with self.machine_locks.working(self._note_waiting):
            pass

    def _note_waiting(self) -> None:
        self.workspace.snapshot.expect_changes()  # Files may be edited during the wait.
        self.events.note("Waiting for another run's measurement.")


class NeedsSetup(Exception):
    """A dry run has met an image that would first be built or pulled."""


def _refuse_setup() -> AbstractContextManager[None]:
    raise NeedsSetup


def _open_cache(site: Site, remote: RemoteCacheSettings | None, plugins: Plugins) -> ActionCache:
    if not remote:
        return ActionCache(site.cache_folder)
    from crossrig.remote.tiered_cache import TieredCache

    backends = plugins.cache_backends
    scheme, separator, _ = remote.url.partition("://")
    if not separator or scheme not in backends:
        raise UsageError(f"The remote cache {remote.url} must start with one of: {'://, '.join(backends)}://.")
    try:
        backend = backends[scheme].open(remote.url, remote.timeout)
    except Unavailable as error:
        site.warn(f"The remote cache {remote.url} is not used in this run: {error}.")
        return ActionCache(site.cache_folder)
    return TieredCache(site.cache_folder, backend, remote, site.cancel, site.warn)
