"""How native code is built and tested for each target: a plugin's defaults, under `target_options` in the registry."""

import msgspec

from crossrig import Origin, PlanContext, Section, Task
from crossrig.config.fields import Name, Text
from crossrig.errors import suggest
from crossrig.graph.labels import HOST
from crossrig_tasks.platform import platform_of


class TargetOptions(msgspec.Struct, frozen=True):
    toolchain_file: Text | None = None
    """Relative to the root; in a plugin, the absolute path of a file that it ships."""
    emulator: tuple[Text, ...] | None = None
    bazel_flags: tuple[Text, ...] | None = None
    include_labels: tuple[Text, ...] | None = None
    exclude_labels: tuple[Text, ...] | None = None


NOT_ON_A_CPU = ("requires-gpu*", "driver=vulkan", "driver=cuda", "driver=hip", "driver=metal")
SECTION = Section("target_options", dict[Name, TargetOptions], {})


def options_for(context: PlanContext, task: Task) -> TargetOptions:
    target = task.target
    offered = context.targets[target].options if target in context.targets else ()
    defaults = next((found for found in offered if isinstance(found, TargetOptions)), TargetOptions())
    if platform := platform_of(context, target):
        defaults = platform.native(platform.arch_of(task))
    given = msgspec.structs.asdict(context.sections[SECTION.name].get(target, TargetOptions()))
    return msgspec.structs.replace(defaults, **{key: value for key, value in given.items() if value is not None})


def check_target_options(context: PlanContext) -> None:
    known = [HOST, *context.targets, *context.disabled_targets]
    for name, options in context.sections[SECTION.name].items():
        origin = Origin().at(SECTION.name, name)
        if name not in known:
            raise origin.error(context.root, f'no installed plugin provides the target "{name}".{suggest(name, known)}')
        path = (options.toolchain_file or "").removeprefix("//")
        if path and (path.startswith("/") or not context.consult(path)):
            raise origin.at("toolchain_file").error(context.root, f'"{path}" is not a file of this workspace.')
