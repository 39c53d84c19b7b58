"""From one declaration in `tasks.yaml` to its tasks: one for each target."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from crossrig.config.package import Declaration
from crossrig.errors import suggest
from crossrig.graph.context import PlanContext
from crossrig.graph.labels import HOST, Label
from crossrig.graph.task import Resources, Task
from crossrig.plugins.records import Target, TaskType

_EXPANDED = ("run", "inputs", "outputs", "deps", "export", "env", "tools", "description")


def instances(declaration: Declaration, types: Mapping[str, TaskType], context: PlanContext) -> Iterator[Task]:
    spec = declaration.spec
    task_type = types[spec.uses] if spec.uses else None
    kind = spec.kind or (task_type.kind if task_type else "build")
    for target in _targets(declaration, context):
        name = target.name if target else HOST
        fields = msgspec.structs.asdict(spec)
        for key in ("targets", "memory", "gpus", "device_files"):
            del fields[key]
        fields["resources"] = Resources(spec.memory, ("all",) if spec.gpus == "all" else spec.gpus, spec.device_files)
        fields.update({key: _expand(fields[key], name) for key in _EXPANDED})
        fields.update(kind=kind, image=spec.image or (target.image if target else None))
        if spec.on_device is None or target is None:
            fields["on_device"] = target is not None and kind in target.device_kinds
        label = Label(declaration.package, declaration.name, target=target.name if target else None)
        task = Task(label=str(label), folder=declaration.package, origin=declaration.origin, **fields)
        if task_type:
            yield from task_type.describe(task, _expand(declaration.options, name), context)
        else:
            yield task


def _targets(declaration: Declaration, context: PlanContext) -> Iterator[Target | None]:
    for at, name in enumerate(declaration.spec.targets or [HOST]):
        if name != HOST and name not in context.targets:
            raise declaration.origin.at("targets", at).error(
                context.root,
                f'task "{declaration.name}" is for the target "{name}", which this workspace does not have.'
                + suggest(name, [HOST, *context.targets]),
            )
        yield context.targets.get(name)


def _expand(value: Any, target: str) -> Any:
    if isinstance(value, str):
        # `${target}` is the shell's own.
        return "${target}".join(part.replace("{target}", target) for part in value.split("${target}"))
    if isinstance(value, tuple):
        return tuple(_expand(item, target) for item in value)
    if isinstance(value, dict):
        return {key: _expand(item, target) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.replace(value, **_expand(msgspec.structs.asdict(value), target))
    return value
