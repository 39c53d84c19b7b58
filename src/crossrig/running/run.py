"""One run: for each ready task, key it, then restore it or execute and store it. Measurements come last."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial

from crossrig import machine
from crossrig.cache.entry import Entry
from crossrig.cache.pruning import enforce_limit, size_limit
from crossrig.cache.rooted import lookup_for
from crossrig.cache.store import Damaged
from crossrig.cancel import Cancel
from crossrig.errors import Cancelled, CrossrigError, UsageError
from crossrig.executors.interface import Site
from crossrig.graph.checks import check_removal
from crossrig.graph.linking import readable
from crossrig.graph.selection import Selection, closure
from crossrig.locks import MachineLocks
from crossrig.plugins.records import Absent
from crossrig.protocol.testing import report_path
from crossrig.remote.handover import drop_from_handover
from crossrig.remote.settings import TRANSFERS, open_store
from crossrig.running.admission import Admission
from crossrig.running.batch import Batch
from crossrig.running.events import Events, Finished, Listener, Outcome, RunFinished, RunStarted
from crossrig.running.execution import Execution
from crossrig.running.history import History
from crossrig.running.keeping import Keeper
from crossrig.running.keys import hash_parts, record_outputs, setup_of, with_details
from crossrig.running.log import log_path
from crossrig.running.options import Options
from crossrig.running.placement import Placement, SetupFailed
from crossrig.running.restoring import DependencyDamaged, Restorer, damage_warning
from crossrig.running.scheduler import Job, Scheduler
from crossrig.running.step import Step
from crossrig.workspace import Workspace


class Run:
    def __init__(
        self,
        workspace: Workspace,
        selection: Selection,
        options: Options,
        listeners: Sequence[Listener] = (),
        cancel: Cancel | None = None,
    ) -> None:
        self.workspace = workspace
        self.cancel = cancel or Cancel()
        self.events = Events([*listeners, *workspace.plugins.listeners()])
        self.steps = {
            label: Step(task, label in selection.chosen, options.sandbox) for label, task in selection.tasks.items()
        }
        for label in selection.chosen if options.interactive else ():
            self.steps[label].interactive = True
        self.selection = selection
        self.options = options
        self._cpus = options.cpus or machine.usable_cpus()
        self._order = {label: at for at, label in enumerate(self.steps)}
        self._coordinators = {
            label: coordinator
            for label, task in selection.tasks.items()
            if task.uses and (coordinator := workspace.plugins.task_types[task.uses].coordinator)
        }
        self._halted = self._repeat = self._distrustful = False

        self._history = History(workspace.state)
        self._limit = size_limit()
        outside = dict(os.environ)
        site = Site(
            workspace.root,
            machine.cache_folder(),
            workspace.recipes,
            workspace.pins,
            self.cancel,
            self.events.warn,
            options.recorded,
            options.sandbox,
        )
        self.machine = MachineLocks(self.cancel)
        self._store = open_store(site, options.remote, workspace.plugins)
        self._placement = Placement(workspace.plugins.executors, options.executor, site, self.events, self._working)
        self.admission = Admission(workspace, self.steps, self._placement, self.events, self.cancel, outside)
        self._restorer = Restorer(workspace, self._store, self.cancel)
        self._keeper = Keeper(
            workspace.index.prefix, self._store, self.events, self.cancel, temporary=options.temporary
        )
        self._find = (
            partial(lookup_for, bytes(workspace.root), self._store) if options.own_paths else self._store.lookup
        )
        self.execution = Execution(
            workspace, site, self._placement, self._keeper, self.events, self.machine, self._cpus, outside
        )

    def perform(self, take_over: Callable[[Batch], None] | None = None) -> list[Outcome]:
        """With `take_over`, the selected tasks are only prepared, and then handed to it as to a coordinator."""
        if take_over:
            self._coordinators = dict.fromkeys(sorted(self.selection.chosen), take_over)
        # Every task's: a source that another task claims as its output would be left out of this run's keys.
        check_removal(self.workspace.root, self.workspace.plan.tasks.values(), self.workspace.git)
        if self.workspace.git.unreadable:
            self.events.warn("git is not on PATH, so nothing stops an output pattern from removing tracked files.")
        began = time.monotonic()
        with closing(self._placement), closing(self._store), suppress(Cancelled):
            if self.options.require_pinned:
                self._placement.require_pinned(self.selection.tasks.values())
            self.admission.refuse_wrong_devices()
            self.events.emit(RunStarted(list(self.steps), self.selection.chosen))
            self._settle_graph()
            self._store.close()  # Uploads would disturb a measurement.
            self._close_unsettled(measurements=self._halted or self.cancel.requested)
            for coordinator in dict.fromkeys(self._coordinators.values()):
                labels = [label for label, its in self._coordinators.items() if its is coordinator]
                coordinator(Batch(self, [self.steps[label] for label in labels]))
            if self._keeper.stored_any or self.options.remote:
                self._enforce_limit()
        self._close_unsettled(measurements=True)
        self.workspace.index.save()
        self._history.save()
        outcomes = [step.outcome for step in self.steps.values() if step.outcome]
        drop_from_handover(self.workspace.state, {outcome.label for outcome in outcomes if outcome.status == "ran"})
        seconds = time.monotonic() - began
        used = (step.environment for step in self.steps.values() if step.environment)
        environments = list(dict.fromkeys([*self._placement.environments, *used]))
        self.events.emit(RunFinished(outcomes, environments, seconds, self.cancel.requested))
        return outcomes

    def finish(self, step: Step, outcome: Outcome) -> None:
        repeated = step.outcome is not None and step.outcome.status == outcome.status != "ran"
        step.outcome = outcome
        if outcome.status == "ran" or (step.parts and outcome.succeeded):
            seconds = step.entry.seconds if step.entry else outcome.seconds
            self._history.record(
                outcome.label, step.key, seconds, step.parts and with_details(step.parts, step, self.steps)
            )
        step.parts = None
        if outcome.status == "failed" and not self.options.keep_going and not self._fails_alone(step):
            self._halted = True
        if not repeated:
            self.events.emit(Finished(outcome))

    @contextmanager
    def reading(self, step: Step) -> Iterator[list[Step]]:
        """The steps whose outputs this one may read, with those outputs in place."""
        tasks, task = self.selection.tasks, step.task
        labels = readable(task, tasks, lambda dep: self.steps[dep.label].transparent) if task.run else ()
        deps = [self.steps[label] for label in sorted(labels, key=self._order.__getitem__)]
        with self._restorer.reading(deps):
            yield deps

    def _settle_graph(self) -> None:
        """A hit's blobs are read only when a file is needed, so damage can show after dependents were keyed.

        The graph is then gone through again, with every hit checked in full. What has run is not run again.
        """
        with self.machine.working(self._say_held_off):
            pass  # Keying reads files, so it too waits for a measurement.
        deps = {label: step.task.deps for label, step in self.steps.items()}
        expected = {label: self._history.seconds(label) for label in deps}
        cluster = self._placement.cluster()
        seats = (TRANSFERS if self.options.remote else 0) + (cluster.seats if cluster else 0)
        while True:
            Scheduler(deps, expected, self._cpus, self.cancel, seats).run(
                self._admit, lambda: self._halted or self._repeat or self.cancel.requested
            )
            if not self._repeat:
                break
            self._repeat, self._distrustful = False, True

    def _admit(self, label: str) -> Job | None:
        step = self.steps[label]
        with self._containing_failure(step):
            if outcome := self.admission.held_up(step):
                self.finish(step, outcome)
            elif isinstance(parts := self.admission.examine(step, self._stands_as_handed_over), Absent):
                self.finish(step, step.conclude("skipped", parts.reason))
            else:
                previous, step.key = step.key, hash_parts(parts)
                step.parts = None if step.key == self._history.key(label) else parts
                if step.task.scratch:
                    step.setup = setup_of(parts)
                if not (step.key == previous and step.outcome and step.outcome.status in ("ran", "failed")):
                    return self._job(step)
        return None

    def _job(self, step: Step) -> Job | None:
        if step.task.label in self._coordinators:
            return Job(partial(self._work, step, self._prepare))
        entry = self._lookup(step, step.key)
        if entry is None:
            if step.handed_over:
                raise DependencyDamaged(f"The bundle's result of {step.task.label} has left the cache. It runs again.")
            if self._may_reuse(step) and self._store.may_discover(step.key):
                return Job(partial(self._discover, step), cpus=0)
            return Job(partial(self._work, step, self._execute), *self._claim(step))
        if entry.key == step.key:
            self._store.offer(step.task, entry, fresh=False)
        if (
            step.selected
            and not self._restorer.in_place(step, entry)
            and not self._restorer.restore_if_quick(step, entry)
        ):
            return Job(partial(self._work, step, partial(self._restore, entry)), int(not self._store.is_afar(entry)))
        self._hit(step, entry)
        return None

    def _claim(self, step: Step) -> tuple[int, frozenset[str]]:
        """A cluster shares out its own CPUs and devices."""
        return (0, frozenset()) if step.worker else (step.task.cpus, frozenset(step.task.exclusive))

    def _discover(self, step: Step) -> Job | None:
        self.workspace.index.distrust()  # Files may be edited during the wait.
        with self._containing_failure(step):
            self._store.discover(step.task, step.key)
            return self._job(step)
        return None

    def _may_reuse(self, step: Step) -> bool:
        return step.task.cache and not step.interactive and not (self.options.force and step.selected)

    def _stands_as_handed_over(self, step: Step, key: str) -> bool:
        task, pinned = step.task, bool(step.environment and step.environment.pinned)
        refused = self.options.require_pinned and task.image and task.placement != "host" and not pinned
        return not refused and self._lookup(step, key) is not None

    def _lookup(self, step: Step, key: str) -> Entry | None:
        if not self._may_reuse(step):
            return None
        try:
            entry = self._find(key)
            if entry and self._distrustful:
                self._store.verify(entry)
        except Damaged as damage:
            self.events.warn(damage_warning(step, damage))
            return None
        return entry if entry and (entry.sandboxed or not self.options.sandbox) else None

    def _work(self, step: Step, action: Callable[[Step], None]) -> None:
        self.workspace.index.distrust()
        # A worker takes its own machine's locks, and that may be this machine.
        with self._containing_failure(step), nullcontext() if step.worker else self._working():
            action(step)

    def _prepare(self, step: Step) -> None:
        if step.environment:
            self._placement.prepared(step.task, step.environment)
        with self.reading(step):
            pass

    def _restore(self, entry: Entry, step: Step) -> None:
        with self._restorer.locks.hold(step.task.label, self.cancel, waiting=partial(self._say_waiting, step)):
            if not self._restorer.in_place(step, entry):  # Another run may have restored it meanwhile.
                self._restorer.restore(step, entry)
        self._hit(step, entry)

    def _execute(self, step: Step) -> None:
        waiting = partial(self._say_waiting, step)
        with (
            self.execution.resources(step),
            self.reading(step) as deps,
            self._restorer.locks.hold(step.task.label, self.cancel, waiting=waiting),
            self._store.locks.hold(step.key, self.cancel, waiting=waiting),
        ):
            # Another run, in this checkout or another, may have done it while this one waited.
            entry = self._lookup(step, step.key)
            if entry is None:
                step.entry = None
                outcome, outputs = self.execution.execute(step, deps)
                record_outputs(step, outputs, self.steps, self.workspace.sources)
                self.finish(step, outcome)
                return
        self._restore(entry, step)

    def _hit(self, step: Step, entry: Entry) -> None:
        step.entry = entry
        record_outputs(step, entry.outputs, self.steps, self.workspace.sources)
        log = log_path(step.task.label) if entry.log and step.selected else None
        report = report_path(step.task.label) if entry.report and step.selected else None
        self.finish(step, step.conclude("cached", log=log, report=report, tests=entry.tests, metrics=entry.metrics))

    @contextmanager
    def _containing_failure(self, step: Step) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            pass
        except DependencyDamaged as damage:
            self.events.warn(str(damage))
            self._repeat = True
        except UsageError:
            raise
        except (CrossrigError, OSError) as error:
            log = error.log if isinstance(error, SetupFailed) else None
            self.finish(step, step.conclude("failed", str(error), log=log))

    def _fails_alone(self, step: Step) -> bool:
        """A device's trouble, or trouble on the way to one benchmark, is no reason to stop the others."""
        benchmarks = [label for label, other in self.steps.items() if other.task.kind == "benchmark"]
        return step.task.on_device or step.task.label in closure(self.selection.tasks, benchmarks)

    def _close_unsettled(self, *, measurements: bool) -> None:
        reason = "the run was interrupted" if self.cancel.requested else "the run stopped at a failure"
        for step in self.steps.values():
            if step.outcome is None and (measurements or step.task.label not in self._coordinators):
                self.finish(step, self.admission.held_up(step) or step.conclude("cancelled", reason))

    def _enforce_limit(self) -> None:
        try:
            with self._working():
                enforce_limit(self._store, self._limit, self.cancel)
        except OSError as error:
            self.events.warn(f"The cache could not be pruned: {error.strerror}.")

    @contextmanager
    def _working(self) -> Iterator[None]:
        self.workspace.index.distrust()
        with self.machine.working(self._say_held_off):
            yield

    def _say_held_off(self) -> None:
        self.workspace.index.distrust()  # Files may be edited during the wait.
        self.events.note("Waiting for another run's measurement.")

    def _say_waiting(self, step: Step) -> None:
        self.events.note(f"{step.task.label} waits for another run that is using it.")
