"""Modes: named ways to build all of a workspace's native code."""

import shlex
from typing import Annotated, Literal

import msgspec

from crossrig.api import Name, Origin, PlanContext, Section, Task, Text, UsageError, matching, parse_label, suggest
from crossrig_tasks.devices.assignment import FORWARD
from crossrig_tasks.task_edits import extend_task, with_prelude

BuildType = Literal["Debug", "Release", "RelWithDebInfo", "MinSizeRel"]
_Variable = Annotated[str, matching(r"[A-Za-z_]\w*", "a variable's name")]


class Mode(msgspec.Struct, frozen=True):
    build_type: BuildType | None = None
    flags: tuple[Text, ...] = ()
    env: dict[_Variable, str] = {}
    define: dict[Text, str] = {}


_FRAMES = "-fno-omit-frame-pointer"
_BUILT_IN = {
    "debug": Mode("Debug"),
    "release": Mode("Release"),
    "asan": Mode("Debug", ("-fsanitize=address", _FRAMES)),
    "tsan": Mode("Debug", ("-fsanitize=thread", _FRAMES)),
    "ubsan": Mode("Debug", ("-fsanitize=undefined", "-fno-sanitize-recover=undefined", _FRAMES)),
    "coverage": Mode("Debug", ("--coverage", "-fprofile-update=atomic")),
}
_OPTIMIZATION = {
    "Debug": "-O0 -g",
    "Release": "-O3 -DNDEBUG",
    "RelWithDebInfo": "-O2 -g -DNDEBUG",
    "MinSizeRel": "-Os -DNDEBUG",
}
_MODES = Section("modes", dict[Name, Mode], {}, replaceable=True)
_DEFAULT = Section("default_mode", Name | None, None, replaceable=True)
MODE_SECTIONS = (_MODES, _DEFAULT)


def _modes(context: PlanContext) -> dict[str, Mode]:
    """A plugin may have had a section of this name first."""
    declared = context.sections[_MODES.name]
    is_ours = isinstance(declared, dict) and all(isinstance(mode, Mode) for mode in declared.values())
    return _BUILT_IN | declared if is_ours else _BUILT_IN


def _default(context: PlanContext) -> str | None:
    default = context.sections[_DEFAULT.name]
    return default if isinstance(default, str) else None


def check_modes(context: PlanContext) -> None:
    known = _modes(context)
    if (default := _default(context)) and default not in known:
        problem = f'there is no mode "{default}".{suggest(default, known)}'
        raise Origin().at(_DEFAULT.name).error(context.root, problem)
    if context.mode and context.mode not in known:
        listing = suggest(context.mode, known) or f"\nThe modes are {', '.join(known)}."
        raise UsageError(f'There is no mode "{context.mode}".{listing}')


def current_mode(context: PlanContext) -> Mode:
    return _modes(context).get(context.mode or _default(context) or "", Mode())


def other_mode(context: PlanContext) -> str | None:
    """The name of the mode, unless it is the workspace's default."""
    return context.mode if context.mode != _default(context) else None


def build_type_for(task: Task, context: PlanContext, *, own: str | None) -> str | None:
    """The mode's, if that replaces the task's `own`. The default mode does not, and none replaces a matrix value."""
    if own and (not other_mode(context) or own in parse_label(task.label).values):
        return None
    return current_mode(context).build_type


def optimization_flags(mode: Mode) -> list[str]:
    """Those of its build type, for a tool that has no build types."""
    return _OPTIMIZATION.get(mode.build_type or "", "").split()


def with_mode(task: Task, context: PlanContext) -> Task:
    if not (name := context.mode or _default(context)):
        return task
    mode = current_mode(context)
    variables = {"CROSSRIG_MODE": name, "CROSSRIG_MODE_FLAGS": shlex.join(mode.flags), **mode.env}
    task = extend_task(task, mode=name, env=variables)
    if FORWARD in task.env:
        task = msgspec.structs.replace(task, env=task.env | {FORWARD: " ".join([*mode.env, task.env[FORWARD]])})
    if task.uses == "cmake":
        return task
    # Meson and Cargo have build types of their own.
    optimization = _OPTIMIZATION.get(mode.build_type or "") if task.uses not in ("meson", "cargo") else None
    compiling = " ".join(filter(None, [optimization, shlex.join(mode.flags)]))
    flags = {"CFLAGS": compiling, "CXXFLAGS": compiling, "LDFLAGS": shlex.join(mode.flags)}
    lines = [
        f'export {variable}="${{{variable}:+${variable} }}"{shlex.quote(text)}'
        for variable, text in flags.items()
        if text
    ]
    return with_prelude(task, lines)
