"""The first stage: from a task to an action, which has a key."""

from collections.abc import Mapping

from msgspec.structs import replace

from crossrig import machine
from crossrig.engine.context import RunContext
from crossrig.engine.keys import hash_parts, key_parts
from crossrig.engine.local_machine import Probed, Resolver, resolve_setup
from crossrig.engine.records import Action, Unresolved
from crossrig.model.device import Device
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import RemoteExecutor, Setup
from crossrig.model.task import Task
from crossrig.remote.provenance import requirements_digest


def resolve(context: RunContext, task: Task, dependencies: Mapping[str, str]) -> Action | Unresolved:
    """`dependencies` gives the digest that each provides. Nothing else about them is needed."""
    here = context.machine
    resolvers: list[Resolver] = [here.resolve_device, here.resolve_environment, here.resolve_tools]
    if cluster := _cluster_for(context, task):
        resolvers[:2] = [lambda setup: cluster.assign_worker(setup.task, context.environ)]
    setup = resolve_setup(task, resolvers)
    return setup if isinstance(setup, Unresolved) else _action(context, setup, dependencies)


def resolve_as_imported(context: RunContext, task: Task, dependencies: Mapping[str, str]) -> Action | None:
    """With the environment and tools of a bundle's producer. Such an action can be restored, but not executed."""
    producer = context.imported.get(task.label)
    if not producer or _cluster_for(context, task):
        return None
    setup = resolve_setup(task, [context.machine.resolve_device])
    if isinstance(setup, Unresolved) or producer.asked != requirements_digest(task, context.workspace):
        return None
    environment = producer.environment
    needs_pin = context.options.require_pinned and task.image and setup.task.placement != "host"
    if (needs_pin and not environment.pinned) or not environment.platform.endswith(machine.architecture()):
        return None
    return _action(context, replace(setup, environment=environment, tools=producer.tools), dependencies)


def find_device(context: RunContext, task: Task) -> Probed:
    return (_cluster_for(context, task) or context.machine).device(task)


def _cluster_for(context: RunContext, task: Task) -> RemoteExecutor | None:
    """A phone that is plugged in here is used from here."""
    if not task.run or task.placement == "host" or not (cluster := context.executors.cluster()):
        return None
    found = context.machine.device(task) if task.on_device else None
    return None if isinstance(found, Device) and found.on_host else cluster


def _action(context: RunContext, setup: Setup, dependencies: Mapping[str, str]) -> Action:
    task, environment, workspace = setup.task, setup.environment, context.workspace
    if environment is None:
        raise CrossrigError("its executor has given it no environment")
    program_files = {path: workspace.index.state(path) for path in task.program.values()}
    inputs = workspace.inputs.find(task)
    for warning in inputs.warnings:
        context.events.warn(warning)
    parts = key_parts(setup, environment, inputs.digest, program_files, dependencies, context.environ)
    return Action(task, environment, setup, inputs, program_files, parts, hash_parts(parts))
