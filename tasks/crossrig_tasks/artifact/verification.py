"""The tasks that show a module to be right: run it on its device, then compare its output with the reference."""

from typing import Any

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.layout import RUNTIME_IMAGE, Module, Product
from crossrig_tasks.artifact.runtimes.toolchain import Compiled, Toolchain
from crossrig_tasks.program import program


def device_fields(module: Module, toolchain: Toolchain, compiled: Compiled, runtime: Compiled | None) -> dict[str, Any]:
    """Those of a task that runs the module."""
    products = (*compiled.products, module.sized.reference, *([runtime.product] if runtime else []))
    return {
        "image": toolchain.image(module),
        "on_device": True,
        "device": module.device.entry(*module.backend.needs, *toolchain.needs(module)),
        "deps": tuple(product.label for product in products),
        "origin": module.origin,
    }


def verification(
    context: PlanContext,
    module: Module,
    toolchain: Toolchain,
    compiled: Product,
    fields: dict[str, Any],
    asked: dict[str, Any],
) -> tuple[Product, list[Task]]:
    """The file that says what was shown, which exists only if the module passed, and the tasks that lead to it."""
    sized = module.sized
    outputs, claim = module.result("outputs", "outputs"), module.result("verify", "verified.txt")
    running = outputs.task(
        toolchain.run(context, module, compiled, outputs.name),
        "run it once on its input",
        kind="test",
        **fields,
        **asked,
    )
    command = program(
        context,
        "crossrig_tasks.artifact.programs.verify",
        f"--name={sized.name}",
        f"--outputs={outputs.path}",
        f"--reference={sized.reference.path}",
        f"--tolerance={sized.model.tolerance}",
        *(f"--shows={name}" for name in sized.model.shows),
        f"--against={'the expected output' if sized.model.outputs else 'onnxruntime'}",
        f"--claim={claim.name}",
    )
    deps = (outputs.label, sized.reference.label)
    # It needs no device, but names it so that --device selects it.
    checking = {"image": RUNTIME_IMAGE, "device": module.device.entry(), "deps": deps, "origin": module.origin}
    return claim, [running, claim.task(command, "check its output", kind="test", **checking, **asked)]
