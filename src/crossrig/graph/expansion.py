"""From one declaration to its tasks: one for each target and device, and for a test, one for each shard."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from crossrig.config.matrix import fill_text
from crossrig.config.tasks_file import Declaration
from crossrig.model.device import Resources
from crossrig.model.errors import suggest
from crossrig.model.extensions import TaskType
from crossrig.model.labels import HOST, Label, parse_label
from crossrig.model.planning import PlanContext, Target
from crossrig.model.task import Task

_EXPANDED = ("run", "inputs", "data", "outputs", "deps", "export", "env", "tools", "image", "description")


def expand_declaration(declaration: Declaration, types: Mapping[str, TaskType], context: PlanContext) -> Iterator[Task]:
    spec = declaration.spec
    task_type = types[spec.uses] if spec.uses else None
    for target in _targets(declaration, context):
        task = _task(declaration, task_type, target)
        options = _expand(declaration.options, task.target)
        tasks = list(task_type.describe(task, options, context)) if task_type else [task]
        if target and (devices := target.devices):
            tasks = [
                one
                for task in tasks
                for one in (devices.assign(task, context) if task.on_device and not task.device else [task])
            ]
        if (spec.shards > 1 or spec.retries) and not any(task.kind == "test" for task in tasks):
            key = "retries" if spec.retries else "shards"
            raise declaration.origin.at(key).error(context.root, f'"{key}" is for tests. Add "kind: test".')
        for task in tasks:
            yield from _shards(task, spec.shards, spec.retries) if task.kind == "test" else [task]


def _task(declaration: Declaration, task_type: TaskType | None, target: Target | None) -> Task:
    spec = declaration.spec
    fields = msgspec.structs.asdict(spec)
    fields.update({key: _expand(fields[key], target.name if target else HOST) for key in _EXPANDED})
    data = fields["data"]
    for key in ("targets", "memory", "gpus", "device_files", "data", "shards", "retries"):
        del fields[key]
    kind = spec.kind or (task_type.kind if task_type else "build")
    if spec.on_device is None or target is None:
        fields["on_device"] = target is not None and kind in target.device_kinds
    fields.update(
        kind=kind,
        image=fields["image"] or (target.image if target else None),
        cpus=spec.cpus or (task_type.cpus if task_type else 1),
        resources=Resources(spec.memory, ("all",) if spec.gpus == "all" else spec.gpus, spec.device_files),
        deps=(*fields["deps"], *(text for text in data if ":" in text)),
        more_inputs=tuple(text for text in data if ":" not in text),
    )
    label = Label(declaration.package, declaration.name, declaration.variant, target.name if target else None)
    return Task(label=str(label), folder=declaration.package, origin=declaration.origin, **fields)


def _shards(task: Task, count: int, retries: int) -> Iterator[Task]:
    if count == 1:
        yield msgspec.structs.replace(task, retries=retries) if retries else task
        return
    for at in range(count):
        label = parse_label(task.label).with_value(f"{at + 1}-of-{count}")
        yield msgspec.structs.replace(task, label=str(label), shard=(at, count), retries=retries)


def _targets(declaration: Declaration, context: PlanContext) -> Iterator[Target | None]:
    for at, name in enumerate(declaration.spec.targets or [HOST]):
        if name in context.disabled_targets:
            continue
        if name != HOST and name not in context.targets:
            raise declaration.origin.at("targets", at).error(
                context.root,
                f'task "{declaration.name}" is for the target "{name}", which no installed plugin provides.'
                + suggest(name, [HOST, *context.targets]),
            )
        yield context.targets.get(name)


def _expand(value: Any, target: str) -> Any:
    if isinstance(value, str):
        return fill_text(value, {"target": target})
    if isinstance(value, tuple):
        return tuple(_expand(item, target) for item in value)
    if isinstance(value, dict):
        return {key: _expand(item, target) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.replace(value, **_expand(msgspec.structs.asdict(value), target))
    return value
