"""How a target builds and tests: its plugin's defaults, overridden by `target_options` in `registry.yaml`."""

import msgspec

from crossrig.api import HOST, Name, Origin, PlanContext, Section, Task, UsageError, suggest
from crossrig_tasks.devices.target import device_target
from crossrig_tasks.target_options import TargetOptions, target_options_in

TARGET_OPTIONS_SECTION = Section("target_options", dict[Name, TargetOptions], {})


def options_for(context: PlanContext, task: Task) -> TargetOptions:
    defaults = target_options_in(context.targets[task.target].options if task.target in context.targets else ())
    if target := device_target(context, task.target):
        defaults = target.build_options(target.arch_of(task))
    if (
        (shipped := defaults.toolchain_file or "").startswith("/")
        and shipped[1] != "/"
        and not context.consult(shipped)
    ):
        raise UsageError(f'The toolchain file of the target "{task.target}", {shipped}, does not exist.')
    given = msgspec.structs.asdict(context.sections[TARGET_OPTIONS_SECTION.name].get(task.target, TargetOptions()))
    return msgspec.structs.replace(defaults, **{key: value for key, value in given.items() if value is not None})


def check_target_options(context: PlanContext) -> None:
    known = [HOST, *context.targets, *context.disabled_targets]
    for name, options in context.sections[TARGET_OPTIONS_SECTION.name].items():
        origin = Origin().at(TARGET_OPTIONS_SECTION.name, name)
        if name not in known:
            raise origin.error(context.root, f'no installed plugin provides the target "{name}".{suggest(name, known)}')
        path = (options.toolchain_file or "").removeprefix("//")
        if path and (path.startswith("/") or not context.consult(path)):
            raise origin.at("toolchain_file").error(context.root, f'"{path}" is not a file of this workspace.')
