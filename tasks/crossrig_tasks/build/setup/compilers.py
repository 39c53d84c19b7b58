"""Giving a task its target's compilers, and a way to run what it builds. `compilers.sh` does so when the task runs."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import msgspec

from crossrig.api import PlanContext, Task, hash_text
from crossrig_tasks.build.target_defaults import declared_options, plugin_options
from crossrig_tasks.devices.cpu_target import CpuTarget
from crossrig_tasks.devices.target import DeviceTarget, device_target
from crossrig_tasks.target_options import TargetOptions
from crossrig_tasks.task_edits import existing_inputs, extend_task, with_prelude

_HERE = Path(__file__).parent
_UNAMES = {"aarch64": "aarch64 | arm64"}


def with_compilers(task: Task, context: PlanContext) -> Task:
    target = device_target(context, task.target)
    own, declared = plugin_options(context, task), declared_options(context, task)
    if not (
        target or any([*_settings(one)] or one.toolchain_file or one.environment_script for one in (own, declared))
    ):
        return task
    if target and (own.triple or own.toolchain_file) and not own.emulator:
        own = msgspec.structs.replace(own, emulator=_emulator(target, task, context))
    cross = target.cross_options() if isinstance(target, CpuTarget) else TargetOptions()
    cross = msgspec.structs.replace(cross, sysroot=declared.sysroot)
    if declared.toolchain_file:  # Its programs may need other libraries than Debian's, or none.
        cross = msgspec.structs.replace(cross, emulator=None)
    toolchain_file = (declared.toolchain_file or own.toolchain_file or "").removeprefix("//")
    files = _shipped_files(own.environment_script, toolchain_file)
    named = [path.removeprefix("//") for path in (declared.toolchain_file, declared.environment_script) if path]

    lines = [_export("CROSSRIG_ARCH", target.archs[target.arch_of(task)])] if target else []
    lines += _target_lines(own, cross, target) + _workspace_lines(declared, toolchain_file)
    lines.append(f"crossrig_name={task.target}-{_identity(context, lines, [*files.values(), *named])}")
    lines.append('. "$CROSSRIG_PROGRAM/setup/compilers.sh"')
    if task.uses != "cmake":
        lines.append("crossrig_export")
    elif any(options.cc or options.cxx for options in (own, declared)):
        # Beside a toolchain file, the variables would only reach builds of tools for this machine.
        lines.append('[ "${CROSSRIG_TOOLCHAIN_FILE-}" ] || crossrig_export')
    task = extend_task(
        with_prelude(task, lines),
        program=files,
        more_inputs=existing_inputs(context, [toolchain_file, *named] if _is_relative(toolchain_file) else named),
        tools=() if task.kind == "benchmark" else tuple(_tools(own, cross, declared)),
    )
    return target.with_toolchain(task, context) if target else task


def _shipped_files(environment_script: str | None, toolchain_file: str) -> dict[str, str]:
    files = {"setup/compilers.sh": str(_HERE / "compilers.sh")}
    if environment_script:
        files["setup/environment.sh"] = environment_script
    if os.path.isabs(toolchain_file):
        files["setup/toolchain.cmake"] = toolchain_file
        files["setup/shared_libraries.cmake"] = str(_HERE / "shared_libraries.cmake")
    return files


def _target_lines(own: TargetOptions, cross: TargetOptions, target: DeviceTarget | None) -> list[str]:
    lines = list(_settings(own))
    if target and cross.triple:  # A cluster's worker may be of another architecture than the runner.
        same = _UNAMES.get(target.architecture or "", target.architecture)
        lines.append(f"case $(uname -m) in {same}) ;; *) {'; '.join(_settings(cross))} ;; esac")
    return [*lines, '. "$CROSSRIG_PROGRAM/setup/environment.sh"'] if own.environment_script else lines


def _workspace_lines(declared: TargetOptions, toolchain_file: str) -> list[str]:
    lines = list(_settings(declared))
    if declared.environment_script:
        # In a function, since the task's command is in "$@", which an SDK's script may parse or replace.
        lines.append(f"crossrig_source() {{ . {_in_workspace(declared.environment_script)}; }}; crossrig_source")
    if _is_relative(toolchain_file):
        lines.append(f"export CROSSRIG_TOOLCHAIN_FILE={_in_workspace(toolchain_file)}")
    return lines


def _is_relative(path: str) -> bool:
    return bool(path) and not os.path.isabs(path)


def _settings(options: TargetOptions) -> Iterator[str]:
    if options.triple:
        yield _export("CROSSRIG_TRIPLE", options.triple)
    if options.sysroot:
        yield _export("CROSSRIG_SYSROOT", options.sysroot)
    for name, command in _commands(options).items():
        yield _export(f"CROSSRIG_{name}", command)
    if options.emulator:
        yield _export("CROSSRIG_EMULATOR", shlex.join(options.emulator))


def _commands(options: TargetOptions) -> dict[str, str]:
    given = {"CC": (options.cc, "gcc"), "CXX": (options.cxx, "g++"), "AR": (options.ar, "ar")}
    found = {name: own or (options.triple and f"{options.triple}-{usual}") for name, (own, usual) in given.items()}
    sysroot = f" {shlex.quote(f'--sysroot={options.sysroot}')}" if options.sysroot else ""
    return {name: command + ("" if name == "AR" else sysroot) for name, command in found.items() if command}


def _tools(*layers: TargetOptions) -> Iterator[str]:
    """None is required: the task may not compile. If it calls a missing one, it is skipped then."""
    yield from ("cc?", "c++?")
    for options in layers:
        commands = (command for name, command in _commands(options).items() if name != "AR")
        words = (word for command in commands for word in command.split() if not word.startswith("-"))
        yield from (f"{shlex.quote(word)}?" for word in (*words, *(options.emulator or ())[:1]))


def _emulator(target: DeviceTarget, task: Task, context: PlanContext) -> tuple[str, ...]:
    """A build may run its own programs, as to generate code or to discover tests."""
    devices = target.devices_for(task, context)
    return next((device.spec.emulator for device in devices if device.spec.emulator), ())


def _identity(context: PlanContext, lines: list[str], paths: list[str]) -> str:
    known: dict[str, str] = context.notes.setdefault(__name__, {})
    for path in paths:
        if path not in known:
            known[path] = hash_text(repr(context.read(path)))
    return hash_text(repr([lines, [known[path] for path in paths]]))[:8]


def _export(name: str, value: str) -> str:
    return f"export {name}={shlex.quote(value)}"


def _in_workspace(path: str) -> str:
    return f'"$CROSSRIG_ROOT"/{shlex.quote(path.removeprefix("//"))}'
