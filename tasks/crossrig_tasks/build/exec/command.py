"""Build a task, and run one of its programs on its target's device, with the terminal.

PROGRAM is a name, or the end of a path among the task's outputs. It runs in the current folder.

examples:
  crossrig exec //app:build -- app --help
  crossrig exec //app:build@arm64 --mode debug --debug -- app input.txt
  crossrig exec :build --under 'valgrind -q' -- app
"""

import argparse
import os
from collections.abc import Iterator, Sequence

import msgspec

from crossrig.api import (
    Device,
    DeviceEntry,
    Plugins,
    RunOptions,
    Selection,
    Target,
    Task,
    TaskOptions,
    UsageError,
    Workspace,
    add_mode,
    add_wrappers,
    current_folder,
    open_workspace,
    parse_glob,
    parse_label,
    run_with_terminal,
    select_one,
    suggest,
)
from crossrig_tasks.devices.assignment import for_another_machine
from crossrig_tasks.devices.spec import EMULATED_CPU, NATIVE_CODE, spec_of, with_needs
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL")
    parser.add_argument(
        "--device", help="which of the target's devices (default: the first that is there, real before emulated)"
    )
    add_mode(parser)
    add_wrappers(parser, "the program")
    parser.add_argument("--executor", default="auto", help="as for run (default: auto)")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins, arguments.mode)
    build = select_one(workspace, arguments.label)
    if not build.outputs:
        raise UsageError(f"{build.label} has no outputs, so it has no program to run.")
    task = _running(build, workspace, arguments)
    task = _on_device(task, workspace, arguments.device)
    selection = Selection(frozenset([task.label]), Selection.of(workspace, [build.label]).tasks | {task.label: task})
    return run_with_terminal(workspace, selection, RunOptions(executor=arguments.executor), task.argv, _inherited())


def _running(build: Task, workspace: Workspace, arguments: argparse.Namespace) -> Task:
    """A task that depends on the build, and has its environment."""
    outputs = (parse_glob(build.folder, text).base for text in build.outputs if not text.startswith("!"))
    flags = [
        f"--label={build.label}",
        f"--folder={current_folder(workspace.root)}",
        *(f"--outputs={path}" for path in outputs),
    ]
    flags += [f"--prefix={build.install_prefix}"] if build.install_prefix else []
    label = parse_label(build.label)
    return extend_task(
        msgspec.structs.replace(build, outputs=(), export=(), scratch=False, on_device=False, device=None),
        bare_program(None, "crossrig_tasks.build.exec.programs.run", *flags, "--", *arguments.passed),
        label=str(label._replace(name=f"{label.name}-exec")),
        deps=(build.label,),
        env=TaskOptions(under=arguments.under, debug=arguments.debug).variables,
        network=True,
        timeout=None,
    )


def _on_device(task: Task, workspace: Workspace, name: str | None) -> Task:
    target = workspace.targets.get(task.target)
    if not (target and (with_devices := getattr(target.devices, "device_target", None))):
        if name:
            raise UsageError(f"{task.target} has no devices to choose from.")
        return task
    entries = _devices(with_devices, task, workspace, name)
    tasks = [with_needs(extend_task(task, on_device=True, device=one), NATIVE_CODE, EMULATED_CPU) for one in entries]
    found = _best(tasks, target, workspace)
    return for_another_machine(found) if found.device and spec_of(found.device).remote else found


def _best(tasks: Sequence[Task], target: Target, workspace: Workspace) -> Task:
    """The first whose device is real and there, or else emulated. If none is there, running one says why."""
    emulated = None
    for task in tasks if len(tasks) > 1 else ():
        if isinstance(device := target.find(task.device, workspace.root), Device):
            if not device.emulated:
                return task
            emulated = emulated or task
    return emulated or tasks[0]


def _devices(target: DeviceTarget, task: Task, workspace: Workspace, name: str | None) -> Iterator[DeviceEntry]:
    first = next(iter(target.archs))
    fitting = [
        one for one in workspace.plan.devices[target.name] if (spec_of(one).arch or first) == target.arch_of(task)
    ]
    names = [entry.name for entry in fitting]
    if name and name not in names:
        raise UsageError(f'{target.name} has no device "{name}" for this task.{suggest(name, names)}')
    return (entry for entry in fitting if entry.name == name or not (name or entry.manual))


def _inherited() -> dict[str, str]:
    """The user's variables, but for those that describe this machine, which a container is not."""
    own = ("PATH", "HOME", "TMPDIR", "PWD", "CC", "CXX", "VIRTUAL_ENV")
    return {name: value for name, value in os.environ.items() if name not in own and not name.startswith("CROSSRIG_")}
