"""A section of the registry, a task type that reads it, and tasks that depend on the workspace's files."""

from typing import Annotated, Literal

import msgspec

from acme.diary import members, note
from crossrig import Kind, Origin, PlanContext, Section, Task, TaskType, hookimpl
from crossrig.config.fields import Count, Duration, Name, Size, Text, matching

DECLARED = """
    label folder target kind description run argv image inputs more_inputs outputs overwrite_tracked deps export env
    pass_env unkeyed_env secret_env tools timeout cpus resources.memory resources.gpus resources.device_files exclusive
    network on_device cache manual scratch checkpoint caches uses origin.file origin.keys
"""


class Voice(msgspec.Struct, frozen=True):
    pitch: float
    loud: bool = False


class Settings(msgspec.Struct, frozen=True):
    greeting: Text = "hello"
    owner: Name | None = None
    copies: Count = 1
    patience: Duration = 1.0
    room: Size = 0
    serial: Annotated[str, matching(r"SN-\d+", "a serial such as SN-12")] | None = None
    kind: Kind = "build"
    mood: Literal["glad", "sad"] = "glad"
    offsets: int | tuple[int, ...] = 0
    voices: dict[Name, Voice] = {}


class Options(msgspec.Struct, frozen=True):
    whom: Text


def describe(task: Task, options: Options, context: PlanContext):
    note("declared", **members(task, DECLARED))
    if options.whom == "nobody":
        raise task.origin.at("whom").error(context.root, f"{task.spoken} greets nobody.")
    yield msgspec.structs.replace(task, run=task.run or ("echo", context.sections["acme"].greeting, options.whom))


@hookimpl
def crossrig_registry_sections():
    return [Section("acme", Settings, Settings())]


@hookimpl
def crossrig_task_types():
    return [TaskType(name="acme-greet", kind="test", options=Options, describe=describe, cpus=3)]


@hookimpl
def crossrig_tasks(context: PlanContext):
    settings = context.sections["acme"]
    if settings.owner == "nobody":
        raise Origin().at("acme", "owner").error(context.root, "somebody must own it.")
    context.notes["acme"] = settings.greeting
    note(
        "context",
        root=context.root,
        settings=msgspec.to_builtins(settings),
        targets={name: target.description for name, target in context.targets.items()},
        disabled_targets=list(context.disabled_targets),
        packages=list(context.packages),
        subpackages=list(context.subpackages("libs")),
        presets=list(context.presets),
    )
    guests = (context.read("guests.txt") or b"").decode().split()
    for guest in [*guests, *(["host"] if context.consult("party") else [])]:
        yield Task(
            label=f"//guests:{guest}",
            folder="build/guests",
            run=("echo", context.notes["acme"], guest),
            presets=tuple(context.presets),
        )
