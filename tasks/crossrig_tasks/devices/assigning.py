"""From a declared task that needs a device, to one task for each device that it runs on."""

from collections.abc import Iterator

import msgspec

from crossrig import PlanContext, Task
from crossrig.graph.labels import parse_label
from crossrig_tasks import wrapping
from crossrig_tasks.benchmark.declared import timed_here
from crossrig_tasks.benchmark.measurement import measurement_of
from crossrig_tasks.devices.roster import arch_of, builtin_devices, roster
from crossrig_tasks.devices.spec import NATIVE_CODE, Declared
from crossrig_tasks.platform import Platform
from crossrig_tasks.program import bare_program


def assign(platform: Platform, task: Task, context: PlanContext) -> Iterator[Task]:
    devices = devices_for(platform, task, context)
    if (
        task.uses in (None, "benchmark", "cmake")
        and task.kind in ("test", "benchmark")
        and task.run
        and not task.outputs
    ):
        for device in devices:
            travels = device.spec.form != "local" and task.uses != "cmake"  # CTest sends each test itself.
            sent = _travelling(task, context) if travels else task
            if task.uses == "benchmark":
                sent = _measured_on(device, sent if travels else timed_here(sent, context))
            yield on_device(sent, device, NATIVE_CODE)
        return
    # These run here. They can use a phone through adb, but have no way to a GPU or a CPU that is elsewhere.
    near = [device for device in devices if device.spec.form in ("local", "adb")]
    near = near or [next(device for device in builtin_devices(platform) if _fits(platform, device, task))]
    if task.outputs:
        yield on_device(task, near[0]._replace(variant=""))
    else:
        yield from (on_device(task, device) for device in near)


def devices_for(platform: Platform, task: Task, context: PlanContext) -> list[Declared]:
    return [device for device in roster(platform, context.sections) if _fits(platform, device, task)]


def on_device(task: Task, device: Declared, *needs: str) -> Task:
    label = parse_label(task.label).with_value(device.variant)
    return msgspec.structs.replace(task, label=str(label), on_device=True, device=device.entry(*needs))


def forwarding(task: Task) -> list[str]:
    """The arguments that name the variables which go with a command. Secrets stay here, off any command line."""
    names = (*task.env, *task.pass_env, *task.unkeyed_env, *(f"!{name}" for name in task.secret_env))
    return [f"--forward={name}" for name in names]


def _fits(platform: Platform, device: Declared, task: Task) -> bool:
    """One that can run no model is only a driver for its plugin's own tasks."""
    return arch_of(platform, device.spec) == platform.arch_of(task) and bool(platform.backends(device))


def _measured_on(device: Declared, task: Task) -> Task:
    measurement = measurement_of(task)
    own = msgspec.structs.replace(measurement, id=f"{measurement.id}@{device.id}")
    return msgspec.structs.replace(task, details=msgspec.json.encode(own).decode())


def _travelling(task: Task, context: PlanContext) -> Task:
    arguments = [f"--name={task.label}", *forwarding(task), *(["--measure"] if task.uses else [])]
    arguments += ["--time"] if task.uses and measurement_of(task).format == "time" else []
    arguments += [f"--shell={task.run}", "--"] if isinstance(task.run, str) else ["--", *task.run]
    return wrapping.extend(task, bare_program(context, "crossrig_tasks.programs.travel", *arguments))
