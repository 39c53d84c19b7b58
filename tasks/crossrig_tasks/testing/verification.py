"""The tasks that show a module to be right: run it on its device, then compare its output with the reference."""

from crossrig import PlanContext, Task
from crossrig_tasks.artifact.layout import Module, Product
from crossrig_tasks.program import program
from crossrig_tasks.toolchains.interface import Toolchain


def verification(
    context: PlanContext, module: Module, toolchain: Toolchain, compiled: Product
) -> tuple[Product, list[Task]]:
    """The file that says what was shown, which exists only if the module passed, and the tasks that lead to it."""
    sized = module.sized
    outputs, claim = module.product("outputs", "outputs"), module.product("verify", "verified.txt")
    running = outputs.task(
        toolchain.run(context, module, compiled, outputs.name),
        "run it once on the real input",
        kind="test",
        image=toolchain.image,
        on_device=True,
        timeout=context.sections["measuring"].timeout,
        deps=(compiled.label, sized.reference.label),
        origin=module.origin,
    )
    command = program(
        context,
        "crossrig_tasks.programs.verify",
        f"--name={sized.name}",
        f"--outputs={outputs.path}",
        f"--reference={sized.reference.path}",
        f"--tolerance={sized.model.tolerance}",
        *(f"--shows={name}" for name in sized.model.shows),
        f"--claim={claim.name}",
    )
    deps = (outputs.label, sized.reference.label)
    return claim, [running, claim.task(command, "check its output", kind="test", deps=deps, origin=module.origin)]
