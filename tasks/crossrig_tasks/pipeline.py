"""The model pipeline for one target: fetch, import, compile, verify, measure."""

from collections.abc import Iterator

from crossrig import PlanContext, Task
from crossrig_tasks.artifact.layout import Module, SizedModel
from crossrig_tasks.artifact.models import fetch_task, import_task, reference_task
from crossrig_tasks.benchmark.task_type import Measurement, as_measurement
from crossrig_tasks.cpu import Cpu
from crossrig_tasks.testing.verification import verification
from crossrig_tasks.toolchains.interface import toolchain_of


def model_tasks(context: PlanContext, cpu: Cpu) -> Iterator[Task]:
    if cpu.name not in context.targets:
        return
    for name, model in context.sections["models"].items():
        for batch in model.batches:
            sized = SizedModel(name, model, batch)
            yield from (describe(context, sized) for describe in (fetch_task, import_task, reference_task))
            for config_name, config in context.sections["compile_configs"].items():
                yield from _module_tasks(context, Module(sized, config_name, config, cpu))


def _module_tasks(context: PlanContext, module: Module) -> Iterator[Task]:
    toolchain, measuring = toolchain_of(context, module), context.sections["measuring"]
    compiled, compiling = toolchain.compile(context, module)
    claim, verifying = verification(context, module, toolchain, compiled)
    yield from (*compiling, *verifying)
    command = toolchain.sample(context, module, compiled, measuring)
    task = Task(
        label=f"//models:{module.name}",
        folder=module.folder,
        kind="benchmark",
        description=f"time {module.sized.model.huggingface} at batch {module.sized.batch}",
        run=command.argv,
        program=command.files,
        image=toolchain.image,
        on_device=True,
        deps=(compiled.label, module.sized.reference.label, claim.label),
        origin=module.origin,
    )
    yield as_measurement(task, Measurement(module.name, measuring.runs, module.sized.batch, claim.path), context)
