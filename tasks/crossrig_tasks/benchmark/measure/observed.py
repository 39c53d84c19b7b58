"""A benchmark's command, made to say what it used and to take part in a duet."""

import dataclasses

from msgspec.structs import replace

from crossrig.api import Step
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.devices.spec import spec_of
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task

_WITHOUT_PYTHON = 'command -v "${CROSSRIG_RUNNER_PYTHON:-python3}" >/dev/null || exec "$@"; '


def observed_step(step: Step, result_format: ResultFormat | None, *, in_duet: bool) -> Step:
    """A stopwatch and a count of instructions already do so. Another machine cannot."""
    task, measurement = step.task, measurement_of(step.task)
    if measurement.format == "time" or measurement.counts or (task.device and spec_of(task.device).remote):
        return step
    argv = task.argv
    if in_duet and result_format and result_format.for_cpu_time:
        name, words = result_format.for_cpu_time
        argv = ("sh", "-c", f'export {name}="${name} $0"; exec "$@"', words, *argv)
    wrapper = bare_program(None, "crossrig_tasks.benchmark.measure.programs.record_usage", *argv)
    shell, flag, script, *rest = wrapper.argv
    command = replace(wrapper, argv=(shell, flag, _WITHOUT_PYTHON + script, *rest))
    return dataclasses.replace(step, task=extend_task(task, command))
