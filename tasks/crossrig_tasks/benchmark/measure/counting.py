"""The task that counts a benchmark's instructions under qemu."""

from pathlib import Path
from typing import Any

import msgspec

from crossrig.api import PlanContext, Task, Workspace, machine, parse_label, read_sections
from crossrig_tasks.benchmark.measure.measurement import USES, Measurement, as_measurement, measurement_of
from crossrig_tasks.benchmark.results.metrics import INSTRUCTIONS
from crossrig_tasks.devices.spec import EMULATED_CPU, spec_of, with_needs
from crossrig_tasks.devices.target import device_target
from crossrig_tasks.program import bare_program, command_arguments
from crossrig_tasks.task_edits import extend_task

_PLUGIN = {
    name: str(Path(__file__).parent / "programs" / name) for name in ("qemu_plugin.c", "qemu.h", "qemu_blocks.h")
}
_REMEDY = "To count instructions: sudo apt install qemu-user gcc"


def with_counting(workspace: Workspace) -> dict[str, Any]:
    """The amended sections with which it is planned with the tasks that count."""
    measuring = read_sections(workspace.root, workspace.plugins)["measuring"]
    return {**workspace.amended, "measuring": msgspec.structs.replace(measuring, record=(INSTRUCTIONS,))}


def counting_tasks(workspace: Workspace) -> dict[str, str]:
    """Their labels, by those of the benchmarks that they stand for."""
    benchmarks = (task for task in workspace.plan.tasks.values() if task.uses == USES)
    return {timed: task.label for task in benchmarks if (timed := measurement_of(task).counts)}


def can_count(task: Task, context: PlanContext) -> bool:
    """Whether all its work is done by this machine's CPU, or by qemu."""
    if task.device and (spec := spec_of(task.device)).transport != "local":
        return spec.is_qemu
    target = context.targets.get(task.target)
    return not (task.on_device and target) or bool(target and target.architecture)


def counting_task(task: Task, measurement: Measurement, context: PlanContext, *, routed: bool = False) -> Task:
    """`measurement` names the timed task. With `routed`, the command itself starts its device's emulator."""
    own = command_arguments(task)
    flags = ["--whole"] * (measurement.format == "time") + ["--routed"] * routed
    is_local = not (task.device and spec_of(task.device).emulator)
    target = device_target(context, task.target) if task.device else None
    if is_local and target and not measurement.model:
        task = with_needs(task, EMULATED_CPU)
    is_native = is_local and (not target or target.native)
    tools = ("cc", *([f"qemu-{machine.architecture()}"] if is_native else []))
    counting = extend_task(
        task,
        bare_program(context, "crossrig_tasks.benchmark.measure.programs.count_instructions", *flags, *own),
        label=str(parse_label(task.label).with_value(INSTRUCTIONS)),
        description="count its instructions",
        equivalent="",
        program=_PLUGIN,
        tools=tools,
        hints=dict.fromkeys(tools, _REMEDY),
    )
    identity = f"{measurement.id or measurement.counts}+{INSTRUCTIONS}"
    counted = msgspec.structs.replace(measurement, id=identity, sizes={}, duet=False, records_build_time=False)
    return as_measurement(counting, counted, context)
