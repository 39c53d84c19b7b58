"""`portable: true`: a build's key leaves out the CPU, unless the build proves to depend on it.

That may show only while it runs. So it has two keys. Both are looked up, and its result is stored under one.
"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from crossrig.engine.context import RunContext
from crossrig.engine.keys import CPU, hash_parts
from crossrig.engine.local_machine import cpu_of
from crossrig.engine.records import Action, Execution, Provided
from crossrig.engine.scratch import scratch_for
from crossrig.engine.variables import all_variables


def for_this_cpu(action: Action) -> Action:
    parts = action.parts | {CPU: cpu_of(action.setup) or ""}
    task = action.task if parts[CPU] else replace(action.task, cache=False)
    return replace(action, task=task, parts=parts, key=hash_parts(parts))


def as_executed(
    context: RunContext, action: Action, execution: Execution, readable: Sequence[Provided]
) -> tuple[Action, Execution]:
    """Both, with the key under which the result belongs."""
    task, outcome, workspace = action.task, execution.outcome, context.workspace
    if not task.portable:
        return action, execution
    scratch = None if action.setup.worker else scratch_for(action, readable, sandbox=context.options.sandbox)
    check = partial(
        workspace.plugins.check_portable, task, workspace.root, log=outcome.log, scratch=scratch and scratch.path
    )
    if not (task.is_portable and outcome.succeeded):
        if scratch:
            check(inputs=(), tools=(), variables={})
        return action, execution
    inputs = list(action.inputs.files)
    for dep in readable:  # A generated file of flags is the same on every CPU.
        inputs += [*dep.outputs, *dep.linked, *(dep.inputs.files if dep.transparent else ())]
    tools = [*action.setup.tool_files, *action.program_files]
    if not (reason := check(inputs=inputs, tools=tools, variables=all_variables(task, context.environ))):
        return action, execution
    action = for_this_cpu(action)
    kept = "cached only for this kind of CPU" if action.task.cache else "not cached"
    context.events.note(f"{task.label} is not portable, so it is {kept}: {reason}.")
    return action, replace(execution, outcome=replace(outcome, key=action.key))
