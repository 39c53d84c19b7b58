"""The stage after executing: caching the result, if it can be trusted and holds no secret."""

from crossrig.cache.absolute_paths import key_for_temporary_checkout
from crossrig.cache.entry import CacheEntry
from crossrig.cache.outputs import narrow_modes
from crossrig.engine.context import RunContext
from crossrig.engine.lookup import reason_never_cached
from crossrig.engine.records import Action, Execution
from crossrig.files.digests import hash_file
from crossrig.model.content import digest_in
from crossrig.model.task import Task


def store(context: RunContext, action: Action, execution: Execution) -> CacheEntry | None:
    task, outcome, outputs = action.task, execution.outcome, execution.outputs
    # A flaky pass is not stored, or the flake would never be seen again.
    if not outcome.succeeded or outcome.flaky or context.cache.read_only or reason_never_cached(context, task):
        return None
    if warning := _reason_to_distrust(task, execution):
        context.events.warn(warning)
        return None
    prefix, root = context.workspace.index.prefix, bytes(context.workspace.root)
    records = {path: hash_file(prefix + path) for path in (outcome.log, outcome.report) if path}
    sources = {digest: prefix + path for path, content in (outputs | records).items() if (digest := digest_in(content))}
    entry = CacheEntry(
        key=key_for_temporary_checkout(root, action.key, outputs) if context.options.temporary else action.key,
        label=task.label,
        outputs=outputs,
        log=records.get(outcome.log or ""),
        seconds=outcome.seconds,
        report=records.get(outcome.report or ""),
        tests=outcome.tests,
        sandboxed=context.options.sandbox,
        root=root,
        metrics=outcome.metrics,
        warnings=execution.warnings,
        modes=narrow_modes(prefix, task.folder, outputs, context.umask),
    )
    try:
        context.cache.add(entry, sources, context.cancel)
    except OSError as error:
        context.events.warn(f"The result of {task.label} could not be cached: {error.strerror}.")
        return None
    if entry.key == action.key:
        context.cache.upload(task, entry, fresh=True)
    return entry


def _reason_to_distrust(task: Task, execution: Execution) -> str | None:
    if execution.changed:
        return (
            f"{execution.changed} changed while {task.label} ran, so its result is not cached. "
            "If a task writes that file, declare it as an output or have git ignore it."
        )
    if execution.exposure:
        return f"{execution.exposure.path} holds a secret, so the result of {task.label} is not cached."
    return None
