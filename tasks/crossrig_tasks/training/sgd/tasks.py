"""The tasks that train a small model on each of a target's devices, and compare every step with JAX's."""

import itertools
from collections.abc import Iterator

from crossrig.api import Origin, PlanContext, Task
from crossrig_tasks.artifact.layout import RUNTIME_IMAGE, Product
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.program import program
from crossrig_tasks.training.jax_module import JAX_IMAGE, JaxModule
from crossrig_tasks.training.sgd.settings import Sgd

_ORIGIN = Origin().at("sgd")
_SECONDS_A_STEP = 30
_RUN_STEPS = "crossrig_tasks.training.sgd.programs.run_steps"


def sgd_tasks(context: PlanContext, target: DeviceTarget) -> Iterator[Task]:
    settings: Sgd | None = context.sections["sgd"]
    if settings is None:
        return
    config = context.sections["compile_configs"].get(settings.compile_config)
    named = None if config and target.name not in (config.targets or [target.name]) else settings.compile_config
    for problem, optimizer in itertools.product(settings.problems, settings.optimizers):
        reference = Product(f"//sgd:{problem}-reference+{optimizer}", f"build/sgd/{problem}/jax/{optimizer}")
        command = program(
            context,
            "crossrig_tasks.training.sgd.programs.reference",
            *(f"--problem={problem}", f"--optimizer={optimizer}", f"--into={reference.path}"),
            *(f"--steps={settings.steps}", f"--learning-rate={settings.learning_rate}"),
        )
        yield reference.task(command, "trace its step, and train in JAX", image=JAX_IMAGE, manual=True, origin=_ORIGIN)
        for device in target.inventory(context.sections):
            for backend in target.training_backends(device):
                placing = (target, backend, device)
                step = JaxModule(context, problem, reference, placing, _ORIGIN, variant=optimizer, config=named)
                yield from step.preparation
                yield from _on_device(context, settings, step)


def _on_device(context: PlanContext, settings: Sgd, step: JaxModule) -> Iterator[Task]:
    module, reference = step.module, step.module.sized.reference
    trace = module.result("steps", "trace.npz")
    yield trace.task(
        step.toolchain.run_with(context, module, step.compiled, _RUN_STEPS, trace.name),
        f"run {settings.steps} steps",
        kind="training",
        timeout=settings.steps * _SECONDS_A_STEP,
        **step.fields,
    )
    backend = module.backend.name or ("llvm-cpu" if module.backend.driver == "local-task" else module.backend.driver)
    command = program(
        context,
        "crossrig_tasks.training.sgd.programs.compare",
        f"--backend={backend} on {module.target.name} ({module.device.name})",
        *(f"--trace={trace.path}", f"--reference={reference.path}/trace.npz", f"--tolerance={settings.tolerance}"),
    )
    yield command.task(
        f"//sgd:{module.name}",
        trace.path.rpartition("/")[0],
        kind="training",
        description="compare each step with JAX's",
        image=RUNTIME_IMAGE,
        device=module.device.entry(),
        deps=(trace.label, reference.label),
        origin=_ORIGIN,
    )
