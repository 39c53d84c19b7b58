"""The second stage: whether the cache has an action's result. A run and a dry run both decide here."""

from collections.abc import Mapping

from crossrig.cache.absolute_paths import lookup_for_checkout
from crossrig.cache.action_cache import Damaged
from crossrig.engine.context import RunContext
from crossrig.engine.portability import for_this_cpu
from crossrig.engine.records import Action, Hit, Miss, Unresolved
from crossrig.engine.resolve import resolve, resolve_as_imported
from crossrig.model.task import Task

_IMPORTED = (
    "Results from the imported bundle stand, as made with its producer's environments and tools. "
    "To use your own, delete .crossrig/handover.json."
)


def resolve_and_look_up(
    context: RunContext, task: Task, dependencies: Mapping[str, str], *, verify: bool = False
) -> Hit | Miss | Unresolved:
    imported = context.imported and resolve_as_imported(context, task, dependencies)
    if imported and isinstance(hit := look_up(context, imported, verify=verify), Hit):
        context.events.note(_IMPORTED)
        return hit
    action = resolve(context, task, dependencies)
    return action if isinstance(action, Unresolved) else look_up(context, action, verify=verify)


def look_up(context: RunContext, action: Action, *, verify: bool = False) -> Hit | Miss:
    """It waits for no server. With `verify`, a hit's files are read and checked too."""
    found = _look_up_key(context, action, verify)
    if not action.task.is_portable or isinstance(found, Hit) or found.bypass:
        return found
    other = _look_up_key(context, for_this_cpu(action), verify)
    if isinstance(other, Hit):
        return other
    return Miss(action, rejection=found.rejection or other.rejection, ask_remote=found.ask_remote or other.ask_remote)


def _look_up_key(context: RunContext, action: Action, verify: bool) -> Hit | Miss:
    cache, options = context.cache, context.options
    if bypass := reason_to_bypass(context, action.task):
        return Miss(action, bypass=bypass)
    try:
        if options.own_paths:
            entry = lookup_for_checkout(bytes(context.workspace.root), cache, action.key)
        else:
            entry = cache.lookup(action.key)
        if entry and verify:
            cache.verify(entry)
    except Damaged as damage:
        context.events.warn(damage.warning(action.task.label))
        rejection: str | None = f"the cache is damaged: {damage}"
    else:
        if entry and (entry.sandboxed or not options.sandbox):
            return Hit(action, entry)
        rejection = "its cached result was made without --sandbox" if entry else None
    return Miss(action, rejection=rejection, ask_remote=cache.should_ask_remote(action.key))


def look_up_remotely(context: RunContext, action: Action, *, verify: bool = False) -> Hit | Miss:
    context.workspace.snapshot.expect_changes()  # Files may be edited during the wait.
    context.cache.ask_remote(action.task, action.key)
    found = look_up(context, action, verify=verify)
    if action.task.is_portable and isinstance(found, Miss) and found.ask_remote:
        context.cache.ask_remote(action.task, for_this_cpu(action).key)
        return look_up(context, action, verify=verify)
    return found


def reason_to_bypass(context: RunContext, task: Task) -> str | None:
    """Why no cached result may stand for this task."""
    forced = context.options.force and context.is_selected(task)
    return reason_never_cached(context, task) or ("--force was given" if forced else None)


def reason_never_cached(context: RunContext, task: Task) -> str | None:
    """Why this task's result is neither looked up nor stored."""
    # What a task type builds for a benchmark is no measurement.
    times_itself = task.kind == "benchmark" and task.run and not (task.uses and task.outputs)
    if times_itself or task.uses in context.workspace.plan.measured_types:
        return "a measurement is never cached"
    if not task.cache:
        return 'it has "cache: false"'
    return "--interactive was given" if context.is_interactive(task) else None
