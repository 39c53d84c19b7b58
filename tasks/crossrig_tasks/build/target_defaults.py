"""How a target builds and tests: its plugin's defaults, overridden by `target_options` in `registry.yaml`."""

import msgspec

from crossrig.api import HOST, Name, Origin, PlanContext, Section, Task, UsageError, suggest
from crossrig_tasks.devices.target import device_target
from crossrig_tasks.target_options import TargetOptions, target_options_in

TARGET_OPTIONS_SECTION = Section("target_options", dict[Name, TargetOptions], {})
_NONE = TargetOptions()


def options_for(context: PlanContext, task: Task) -> TargetOptions:
    given = msgspec.structs.asdict(declared_options(context, task))
    overrides = {key: value for key, value in given.items() if value is not None}
    return msgspec.structs.replace(plugin_options(context, task), **overrides)


def declared_options(context: PlanContext, task: Task) -> TargetOptions:
    found: TargetOptions = context.sections[TARGET_OPTIONS_SECTION.name].get(task.target, _NONE)
    return found


def plugin_options(context: PlanContext, task: Task) -> TargetOptions:
    if task.target not in context.targets:
        return _NONE
    target = device_target(context, task.target)
    own = (
        target.build_options(target.arch_of(task))
        if target
        else target_options_in(context.targets[task.target].options)
    )
    for noun, shipped in (("toolchain file", own.toolchain_file), ("environment script", own.environment_script)):
        if shipped and shipped.startswith("/") and shipped[1] != "/" and not context.consult(shipped):
            raise UsageError(f'The {noun} of the target "{task.target}", {shipped}, does not exist.')
    return own


def check_target_options(context: PlanContext) -> None:
    known = [HOST, *context.targets, *context.disabled_targets]
    for name, options in context.sections[TARGET_OPTIONS_SECTION.name].items():
        origin = Origin().at(TARGET_OPTIONS_SECTION.name, name)
        if name not in known:
            raise origin.error(context.root, f'no installed plugin provides the target "{name}".{suggest(name, known)}')
        for key in ("toolchain_file", "environment_script"):
            path = (getattr(options, key) or "").removeprefix("//")
            if path and (path.startswith("/") or not context.consult(path)):
                raise origin.at(key).error(context.root, f'"{path}" is not a file of this workspace.')
