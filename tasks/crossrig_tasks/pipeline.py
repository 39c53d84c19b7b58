"""The model pipeline for one target: fetch, import, compile, verify, measure and pack."""

from collections.abc import Iterator

import msgspec

from crossrig import Origin, PlanContext, Task
from crossrig_tasks.artifact import archives
from crossrig_tasks.artifact.layout import Module, SizedModel
from crossrig_tasks.artifact.models import shared_tasks
from crossrig_tasks.benchmark.task_type import Measurement, as_measurement
from crossrig_tasks.devices.roster import roster
from crossrig_tasks.platform import Platform
from crossrig_tasks.registry import Measuring
from crossrig_tasks.testing.verification import device_fields, verification
from crossrig_tasks.toolchains.interface import Compiled, Toolchain, toolchain_of
from crossrig_tasks.wrapping import extend

_STAND_IN_RUNS = 3
"""Emulators are slow, and their times only show gross changes."""


def model_tasks(context: PlanContext, platform: Platform) -> Iterator[Task]:
    packed: dict[str, tuple[Module, Compiled]] = {}
    compiling: list[Task] = []
    needed: set[str] = set()
    unserved: dict[str, bool] = {}
    for module in _modules(context, platform):
        toolchain = toolchain_of(context, module)
        if not toolchain.supports(module):
            continue
        if context.sections["prebuilt"]:
            unserved.setdefault(module.device.name, True)
            if not (found := archives.find(context, toolchain, module)):
                continue
            module, compiled = found
            unserved[module.device.name] = False
        else:
            compiled = toolchain.compile(context, module)
            yield from shared_tasks(context, module.sized)
        runtime = toolchain.runtime(context, module)
        compiling += [*compiled.tasks, *(runtime.tasks if runtime else ())]
        if not module.on_request:
            packed.setdefault(compiled.product.path, (module, compiled))
            needed.update(task.label for task in compiled.tasks)
        for task in _device_tasks(context, module, toolchain, compiled, runtime):
            yield msgspec.structs.replace(task, manual=module.on_request)
    for name in filter(unserved.get, context.sections["devices"]):
        problem = f'the archive has no module for "{name}". Declare that device where the archive is made, too.'
        raise Origin().at("devices", name).error(context.root, problem)
    for task in compiling:
        # One with no target is shared with other targets, so it must be the same for all.
        unasked = task.label not in needed and task.target == platform.name
        yield msgspec.structs.replace(task, manual=True) if unasked else task
    if packed and not context.sections["prebuilt"]:
        yield archives.packing(context, platform, list(packed.values()))


def _modules(context: PlanContext, platform: Platform) -> Iterator[Module]:
    models, configs = (
        {
            name: entry
            for name, entry in context.sections[section].items()
            if platform.name in (entry.targets or [platform.name])
        }
        for section in ("models", "compile_configs")
    )
    if not models:
        return
    placings = [
        (backend, device) for device in roster(platform, context.sections) for backend in platform.backends(device)
    ]
    for name, model in models.items():
        for batch in model.batches:
            for config_name, config in configs.items():
                for backend, device in placings:
                    yield Module(SizedModel(name, model, batch), config_name, config, platform, backend, device)


def _device_tasks(
    context: PlanContext, module: Module, toolchain: Toolchain, compiled: Compiled, runtime: Compiled | None
) -> Iterator[Task]:
    measuring: Measuring = context.sections["measuring"]
    if module.device.stand_in:
        measuring = msgspec.structs.replace(measuring, runs=min(measuring.runs, _STAND_IN_RUNS), repetitions=1)
    fields = device_fields(module, toolchain, compiled, runtime)
    claim, verifying = verification(context, module, toolchain, compiled.product, fields)
    yield from verifying
    command = toolchain.sample(context, module, compiled.product, measuring)
    task = Task(
        label=f"//models:{module.name}",
        folder=claim.path.rpartition("/")[0],
        kind="benchmark",
        description=f"time {module.sized.model.huggingface or module.sized.model_name} at batch {module.sized.batch}",
        run=command.argv,
        program=command.files,
        **fields,
    )
    task = extend(task, deps=(claim.label,))
    prebuilt = bool(context.sections["prebuilt"])
    yield as_measurement(
        task, Measurement(module.name, measuring.runs, module.sized.batch, claim.path, prebuilt), context
    )
