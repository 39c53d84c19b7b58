"""The stage after a miss: running an action's command, again if it is a test that may be retried."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from crossrig.cache.outputs import OutputFiles
from crossrig.engine import training_protocol
from crossrig.engine.context import RunContext
from crossrig.engine.outcomes import make_outcome
from crossrig.engine.records import Action, Execution, Provided
from crossrig.engine.requests import SCRATCH, prepare_request
from crossrig.engine.scratch_usage import recording_usage
from crossrig.engine.secret_exposure import find_exposure
from crossrig.engine.skip_protocol import missing_test, take_skip_reason
from crossrig.engine.task_log import TaskLog, warnings_in
from crossrig.engine.test_attempts import TestAttempts
from crossrig.engine.test_records import TestRecords
from crossrig.engine.trash import clear_outputs, trash_unknown_outputs
from crossrig.engine.variables import secret_values
from crossrig.files.secrets import Secrets
from crossrig.graph.input_scan import digest_of
from crossrig.model.content import Contents, FileState
from crossrig.model.events import Started, Status
from crossrig.model.execution import Attempt, Exit
from crossrig.model.task import Task


def execute(context: RunContext, action: Action, readable: Sequence[Provided]) -> Execution:
    """The outputs of `readable` are in place, and the caller holds the task's lock."""
    task, root, hidden = action.task, context.workspace.root, _secrets(context, action.task, readable)
    files = OutputFiles(context.workspace.index, task.folder, task.outputs)
    context.executors.prepared(task, action.environment)  # If this fails, the old outputs stay.
    tests = TestAttempts(root, task, context.events, hidden) if task.kind == "test" and task.run else None
    records = TestRecords(context, action, readable, hidden)
    training_protocol.prepare(root, task, action.key, context.events)
    take_skip_reason(root, task)  # One that an interrupted run has left.
    most, seconds = 1 if context.is_interactive(task) else task.retries + 1, 0.0
    for number in range(1, most + 1):
        with _writing_outputs(context, action, files) as outputs, tests.attempt() if tests else nullcontext():
            detail = f"attempt {number} of {most}" if number > 1 else ""
            records.provide()
            attempt = run_once(context, action, readable, detail, again=number > 1)
        records.take(attempt)
        seconds += attempt.seconds
        violation = tests.judge(exited_well=attempt.exit.problem is None) if tests else None
        problem = ": ".join(filter(None, [attempt.exit.problem, violation])) or None
        skipped = take_skip_reason(root, task)
        if tests and not attempt.exit.problem:
            skipped = skipped or missing_test(task, tests.counts)
        if not (problem := problem or _problem_with(files, outputs)):
            break
        if skipped and not (tests and tests.counts and tests.counts.failed):
            return Execution(
                make_outcome(context, action.setup, action.key, Status.SKIPPED, hidden.mask(skipped)), {}, None
            )
    flaky = not problem and number > 1
    if problem and number > 1:
        problem += f", in the last of {number} attempts"
    outcome = make_outcome(
        context,
        action.setup,
        action.key,
        Status.FAILED if problem else Status.RAN,
        f"passed at attempt {number} of {most}" if flaky else problem and hidden.mask(problem),
        exit_code=attempt.exit.code,
        seconds=seconds,
        log=attempt.log,
        flaky=flaky,
        tests=tests.counts if tests else None,
        cached_tests=tests.cached if tests else 0,
        report=tests.report if tests else None,
        metrics=training_protocol.take_metrics(root, task, context.events, hidden),
    )
    if problem:
        return Execution(outcome, {}, attempt.changed)
    warnings = warnings_in(root / attempt.log) if attempt.log and task.program else ()
    if outputs:
        warnings += tuple(context.workspace.plugins.check_outputs(task, root, outputs))
    exposure = find_exposure(context.workspace.index.prefix, outputs, hidden, readable)
    return Execution(outcome, outputs, attempt.changed, exposure, warnings)


def run_once(
    context: RunContext,
    action: Action,
    readable: Sequence[Provided],
    detail: str = "",
    *,
    again: bool = False,
    **changes: Any,
) -> Attempt:
    """Run the command once. `changes` replace fields of the request. With `again`, the log is added to."""
    task, root, index = action.task, context.workspace.root, context.workspace.index
    if not task.run:
        return Attempt(Exit(0), 0.0, None, _changed(context, action, readable, {}))
    executor = context.executors.prepared(task, action.environment)
    request, hidden = prepare_request(context, action, readable), _secrets(context, task, readable)
    request = replace(request, **changes)
    before = {path: index.state(path) for dep in readable for path in dep.outputs}
    context.events.emit(Started(task.label, detail or task.description))
    began, scratch = time.monotonic(), request.folders.get(SCRATCH)
    with (
        closing(TaskLog(root, task.label, context.events, hidden, append=again)) as log,
        recording_usage(root / scratch.path) if scratch else nullcontext(),
    ):
        if again:
            log.write(f"--- {detail} ---\n".encode())
        exit_ = executor.interact(request) if context.is_interactive(task) else executor.execute(request, log.write)
    seconds = exit_.seconds or time.monotonic() - began
    context.cancel.check()
    samples = (request.stdout, *request.paths.values()) if hidden and request.stdout else ()
    for path in (root / name for name in samples):
        if path.is_file() and hidden.are_in(str(path)):
            path.write_bytes(hidden.mask_bytes(path.read_bytes()))
    return Attempt(exit_, seconds, log.path, _changed(context, action, readable, before))


@contextmanager
def exclusive_names(context: RunContext, action: Action) -> Iterator[None]:
    """Hold the task's `exclusive` names against other runs. A worker holds its own machine's."""
    with ExitStack() as held:
        for name in () if action.setup.worker else sorted(set(action.task.exclusive)):
            waiting = partial(context.events.note, f'{action.task.label} waits for "{name}", which another run holds.')
            held.enter_context(context.machine_locks.resource(name, waiting))
        yield


@contextmanager
def sole_writer(context: RunContext, action: Action) -> Iterator[None]:
    """Keep other runs from this task's outputs in this checkout, and from executing this key in any."""
    waiting = partial(context.events.note, f"{action.task.label} waits for another run that is using it.")
    with (
        context.output_locks.hold(action.task.label, context.cancel, waiting=waiting),
        context.cache.locks.hold(action.key, context.cancel, waiting=waiting),
    ):
        yield


@contextmanager
def _writing_outputs(context: RunContext, action: Action, files: OutputFiles) -> Iterator[Contents]:
    """Afterwards, the mapping holds what the block wrote. That is recorded even if it failed or was interrupted."""
    task = action.task
    in_place = task.updates_outputs and not (context.options.sandbox or action.setup.worker)
    (trash_unknown_outputs if in_place else clear_outputs)(context, task, files.scan())
    written: Contents = {}
    try:
        yield written
    finally:
        written |= files.scan()
        context.output_records.put(task, written)


def _secrets(context: RunContext, task: Task, readable: Sequence[Provided]) -> Secrets:
    inherited = (value for dep in readable if dep.exposure for value in dep.exposure.secrets.given)
    return Secrets([*secret_values(task, context.environ), *inherited])


def _changed(
    context: RunContext, action: Action, readable: Sequence[Provided], outputs: Mapping[str, FileState | None]
) -> str | None:
    """Stamps are compared as well as contents, so an edit that was then reverted shows too."""
    index, readers = context.workspace.index, [dep for dep in readable if dep.transparent]
    for task, inputs in [(action.task, action.inputs), *((dep.task, dep.inputs) for dep in readers)]:
        before, now = inputs.files, context.workspace.inputs.files(task)
        if now != before:
            return min(path for path in now | before if now.get(path) != before.get(path))
        if digest_of(now) != inputs.digest:
            return f"An input of {task.label}"
    for files in (outputs, action.program_files, action.setup.tool_files, *(dep.linked for dep in readable)):
        if changed := next((path for path, state in files.items() if index.state(path) != state), None):
            return changed
    for dep in readable:
        if dep.outputs and (path := OutputFiles(index, dep.task.folder, dep.task.outputs).difference(dep.outputs)):
            return path
    return None


def _problem_with(files: OutputFiles, outputs: Contents) -> str | None:
    if unwritten := files.unwritten(outputs):
        return "did not write its output " + ", ".join(f'"{text}"' for text in unwritten)
    try:
        msgspec.json.encode(outputs)
    except UnicodeEncodeError as error:
        return f"wrote an output whose name is not UTF-8: {error.object!a}"
    return None
