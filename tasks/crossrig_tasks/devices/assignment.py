"""From a declared task that needs a device, to one task for each device that it runs on."""

from collections.abc import Iterator, Sequence

import msgspec

from crossrig.api import PlanContext, Task, parse_label
from crossrig_tasks.devices.spec import NATIVE_CODE, DeclaredDevice
from crossrig_tasks.program import bare_program, command_arguments
from crossrig_tasks.task_edits import extend_task

FORWARD = "CROSSRIG_FORWARD"
_SEND_THEMSELVES = ("benchmark", "cmake", "make", "meson", "cargo", "lit")
"""The task types that get their own commands to a device."""


def runs_native_code(task: Task) -> bool:
    """Whether it is a plain command, or of a type that builds or runs programs for its target."""
    return task.uses in (None, *_SEND_THEMSELVES) and bool(task.run)


def assign(
    task: Task, context: PlanContext, devices: Sequence[DeclaredDevice], built_in: Sequence[DeclaredDevice]
) -> Iterator[Task]:
    """`devices` are the workspace's that can run the task, and `built_in` are the target's own that can."""
    if runs_native_code(task) and task.kind in ("test", "benchmark") and not task.outputs:
        for device in devices:
            sent = for_another_machine(task) if device.spec.remote else task
            elsewhere = device.spec.transport != "local" and not task.uses
            yield _on_device(run_on_device(sent, context) if elsewhere else sent, device, NATIVE_CODE)
        return
    # These run here. They can use a phone through adb, but have no way to a GPU or a CPU that is elsewhere.
    near = [device for device in devices if device.spec.transport in ("local", "adb")] or built_in[:1]
    if task.outputs:
        yield _on_device(task, near[0]._replace(variant=""))
    else:
        yield from (_on_device(task, device) for device in near)


def _on_device(task: Task, device: DeclaredDevice, *needs: str) -> Task:
    label = parse_label(task.label).with_value(device.variant)
    return msgspec.structs.replace(task, label=str(label), on_device=True, device=device.entry(*needs))


def for_another_machine(task: Task) -> Task:
    """Names its folder there, and the variables that go with its commands. Secrets stay here, off any command line."""
    names = (*task.env, *task.pass_env, *task.unkeyed_env, *(f"!{name}" for name in task.secret_env))
    return extend_task(task, env={"CROSSRIG_DEVICE_FOLDER": task.label, FORWARD: " ".join(names)})


def run_on_device(task: Task, context: PlanContext | None, *flags: str) -> Task:
    """The task, with its command sent to its device. `flags` are those of the program that sends it."""
    command = command_arguments(task)
    sender = bare_program(context, "crossrig_tasks.devices.programs.run_on_device", *flags, *command)
    return extend_task(task, sender, accepts=() if flags else ("test", "under"))
