"""Taking each task of a run through the stages, in the order that the scheduler gives."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial

from msgspec.structs import replace

from crossrig.engine.context import RunContext
from crossrig.engine.job_queue import Job
from crossrig.engine.keys import parts_with_details, provided_by
from crossrig.engine.lookup import look_up, look_up_remotely, resolve_and_look_up
from crossrig.engine.outcomes import cached_outcome, inherited_outcome, make_outcome, problem_outcome
from crossrig.engine.portability import as_executed
from crossrig.engine.records import Action, Hit, Miss, Provided, TaskResult, Unresolved
from crossrig.engine.restore import CannotRestore, reading, restore, restore_if_quick
from crossrig.engine.scheduler import Scheduler
from crossrig.engine.up_to_date import UpToDate
from crossrig.graph.checks import check_removal
from crossrig.graph.traversal import closure, readable
from crossrig.model.environment import Environment
from crossrig.model.errors import Cancelled, CrossrigError, UsageError
from crossrig.model.events import Finished, Status
from crossrig.model.execution import Setup
from crossrig.model.task import Task
from crossrig.remote.settings import TRANSFERS

_EXPECTED = (Cancelled, CrossrigError, OSError)


class Pipeline:
    """`deferred` tasks are only resolved, and what they need is put in place. Whoever asked for that finishes them."""

    def __init__(self, context: RunContext, deferred: Collection[str] = ()) -> None:
        self.context = context
        self.results: dict[str, TaskResult] = {}
        self.provided: dict[str, Provided] = {}
        self.prepared: dict[str, Action] = {}
        self.halted = False
        self.up_to_date = UpToDate(context, deferred)
        self._deferred = deferred
        self._tasks = context.selection.tasks
        self._repeat = self._verify = False

    def run(self) -> None:
        """A hit's blobs are read only when a file is needed, so damage can show after dependents were keyed.

        The graph is then gone through again, with every hit checked in full. What has run is not run again.
        """
        context, cluster = self.context, self.context.executors.cluster()
        context.wait_for_measurements()  # Keying reads files, which would disturb one.
        tasks = self._without_up_to_date()
        expected = context.last_runs.seconds
        slots = (TRANSFERS if context.options.remote else 0) + (cluster.slots if cluster else 0)
        while True:
            deps = {label: task.deps for label, task in tasks.items()}
            Scheduler(deps, expected, context.cpus, context.cancel, slots).run(self._check, self._should_stop)
            if not self._repeat:
                return
            self._repeat, self._verify, tasks = False, True, self._tasks

    @property
    def environments(self) -> list[Environment]:
        setups = [*(one.setup for one in self.results.values()), *(one.setup for one in self.prepared.values())]
        return list(dict.fromkeys(setup.environment for setup in setups if setup.environment))

    def finish(self, result: TaskResult) -> None:
        if result.outcome.status == Status.FAILED and result.outcome.exit_code:
            from crossrig.engine.failure_hints import failure_hints

            hints = tuple(failure_hints(self.context, result.setup, result.outcome.log))
            result = replace(result, outcome=replace(result.outcome, hints=hints))
        outcome, earlier = result.outcome, self.results.get(result.outcome.label)
        self.results[outcome.label] = result
        if result.provided:
            self.provided[outcome.label] = result.provided
        self._repeat |= self.up_to_date.is_contradicted_by(result) and not self._verify
        if outcome.succeeded and result.action:
            self._remember(result, result.action)
        elif outcome.status == Status.FAILED and not (self.context.options.keep_going or self._fails_alone(result)):
            self.halted = True
        if not (earlier and earlier.outcome.status == outcome.status != Status.RAN):
            self.context.events.emit(Finished(outcome))

    def cancel_unfinished(self, *, but: Collection[str] = ()) -> None:
        context = self.context
        reason = "the run was interrupted" if context.cancel.requested else "the run stopped at a failure"
        for label, task in self._tasks.items():
            if label not in self.results and label not in but:
                action = self.prepared.get(label)
                setup, key = (action.setup, action.key) if action else (Setup(task), None)
                outcome = inherited_outcome(context, task, self.results)
                self.finish(TaskResult(outcome or make_outcome(context, setup, key, Status.CANCELLED, reason), setup))

    @contextmanager
    def reading(self, task: Task) -> Iterator[list[Provided]]:
        """The dependencies whose files this task may read, with their outputs in place."""
        labels = readable(task, self._tasks, lambda dep: self.provided[dep.label].transparent) if task.run else ()
        dependencies = [self.provided[label] for label in sorted(labels, key=self._order.__getitem__)]
        with reading(self.context, dependencies):
            yield dependencies

    def _without_up_to_date(self) -> Mapping[str, Task]:
        """Finish the tasks that are up to date, and return the others."""
        context, hits = self.context, self.up_to_date.find()
        tasks = {label: task for label, task in self._tasks.items() if label not in hits}
        if context.workspace.is_unchanged:
            check_removal(context.workspace.root, tasks.values(), context.workspace.git)
        for label, hit in hits.items():
            task = self._tasks[label]
            self.results[label] = result = TaskResult(hit.decoded_outcome(), Setup(task))
            context.events.emit(Finished(result.outcome))
            self._warn(task, hit.warnings)
        return tasks

    def _check(self, label: str) -> Job | None:
        """Resolve and look up. Returns the work that is left."""
        context, task = self.context, self._tasks[label]
        if task.ignores_skipped:
            task = task.without_deps(lambda dep: self.results[dep].outcome.status == Status.SKIPPED)
        if outcome := inherited_outcome(context, task, self.results):
            self.finish(TaskResult(outcome, Setup(task)))
            return None
        try:
            dependencies = {dep: self.provided[dep].digest for dep in task.deps}
            found = resolve_and_look_up(context, task, dependencies, verify=self._verify)
            if isinstance(found, Unresolved):
                self.finish(TaskResult(problem_outcome(context, found.setup, None, found.problem), found.setup))
            elif not self._has_run(found.action):
                return self._next_job(found)
        except _EXPECTED as error:
            self._contain(error, Setup(task), None)
        return None

    def _next_job(self, found: Hit | Miss) -> Job | None:
        context, action, task = self.context, found.action, found.action.task
        if task.label in self._deferred:
            return Job(partial(self._work, action, partial(self._prepare, action)))
        if isinstance(found, Miss):
            if found.ask_remote and context.cache.is_prefetched(action.key):
                return self._ask_remote(action)
            if found.ask_remote:
                return Job(partial(self._ask_remote, action), cpus=0)
            work = partial(self._work, action, partial(self._execute, action))
            # A cluster shares out its own CPUs and devices.
            return Job(work, cpus=0) if action.setup.worker else Job(work, task.cpus, frozenset(task.exclusive))
        if found.entry.key == action.key:
            context.cache.upload(task, found.entry, fresh=False)
        if context.wants_outputs(task, found.entry) and not restore_if_quick(context, found):
            cpus = 0 if context.cache.is_remote(found.entry) else 1
            return Job(partial(self._work, action, partial(self._restore, found)), cpus)
        self._finish_cached(found)
        return None

    def _ask_remote(self, action: Action) -> Job | None:
        try:
            return self._next_job(look_up_remotely(self.context, action, verify=self._verify))
        except _EXPECTED as error:
            self._contain(error, action.setup, action.key)
        return None

    def _work(self, action: Action, work: Callable[[], None]) -> None:
        self.context.workspace.snapshot.expect_changes()
        # A worker takes its own machine's locks, and that may be this machine.
        working = nullcontext() if action.setup.worker else self.context.working()
        try:
            with working:
                work()
        except _EXPECTED as error:
            self._contain(error, action.setup, action.key)

    def _prepare(self, action: Action) -> None:
        self.context.executors.prepared(action.task, action.environment)
        with self.reading(action.task):
            self.prepared[action.task.label] = action

    def _restore(self, hit: Hit) -> None:
        restore(self.context, hit)
        self._finish_cached(hit)

    def _execute(self, action: Action) -> None:
        # A run of hits imports none of these.
        from crossrig.engine import training_protocol
        from crossrig.engine.execute import exclusive_names, execute, sole_writer
        from crossrig.engine.store import store

        context, task = self.context, action.task
        with exclusive_names(context, action), self.reading(task) as dependencies, sole_writer(context, action):
            # Another run, in this checkout or another, may have done it while this one waited.
            found = look_up(context, action, verify=self._verify)
            if isinstance(found, Miss):
                action, execution = as_executed(context, action, execute(context, action, dependencies), dependencies)
                entry, provided = store(context, action, execution), None
                if execution.outcome.succeeded:
                    training_protocol.remove_checkpoint(context.workspace.root, task, action.key)
                    provided = provided_by(action, execution.outputs, entry, self.provided, context.workspace.inputs)
                    provided = replace(provided, exposure=execution.exposure)
                self.finish(TaskResult(execution.outcome, action.setup, action, provided))
                self._warn(task, execution.warnings)
                return
        self._restore(found)

    def _finish_cached(self, hit: Hit) -> None:
        action, entry = hit.action, hit.entry
        provided = provided_by(action, entry.outputs, entry, self.provided, self.context.workspace.inputs)
        self.finish(TaskResult(cached_outcome(self.context, hit), action.setup, action, provided))
        self._warn(action.task, entry.warnings)

    def _warn(self, task: Task, warnings: Iterable[str]) -> None:
        for text in warnings:
            self.context.events.warn(f"{task.label}: {text}")

    def _remember(self, result: TaskResult, action: Action) -> None:
        label = action.task.label
        is_new = action.key != self.context.last_runs.key(label)
        if is_new or result.outcome.status == Status.RAN:
            parts = parts_with_details(action, self.provided) if is_new else None
            self.context.last_runs.record(label, action.key, result.seconds, parts)

    def _has_run(self, action: Action) -> bool:
        earlier = self.results.get(action.task.label)
        return bool(earlier and earlier.outcome.key == action.key and earlier.outcome.status != Status.CACHED)

    def _should_stop(self) -> bool:
        return self.halted or self._repeat or self.context.cancel.requested

    def _fails_alone(self, result: TaskResult) -> bool:
        """A device's trouble, or trouble on the way to one benchmark, is no reason to stop the others."""
        benchmarks = [label for label, task in self._tasks.items() if task.kind == "benchmark"]
        task = result.setup.task
        # A build has a device only for its compiler's sake.
        is_build_error = result.action and task.origin.declares_task and (task.kind == "build" or task.is_portable)
        return (task.on_device and not is_build_error) or result.outcome.label in closure(self._tasks, benchmarks)

    @cached_property
    def _order(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self._tasks)}

    def _contain(self, error: Exception, setup: Setup, key: str | None) -> None:
        """Make an expected failure this task's alone."""
        if isinstance(error, UsageError):
            raise error
        if isinstance(error, CannotRestore):
            self.context.events.warn(str(error))
            self._repeat = True
        elif not isinstance(error, Cancelled):
            self.finish(TaskResult(problem_outcome(self.context, setup, key, error), setup))
