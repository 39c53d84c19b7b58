"""IREE, from its wheels."""

import re

from crossrig import PlanContext, Task
from crossrig_tasks.artifact.layout import IMAGE, ROOT, Module, Product
from crossrig_tasks.program import program
from crossrig_tasks.toolchains.interface import Compiled
from crossrig_tasks.toolchains.runner import Runner

_CPU_BACKEND = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu")
_CHOOSES_CPU = re.compile(r"--?iree-llvmcpu-target-cpu(-features)?(=|$)")


class Iree(Runner):
    image = IMAGE
    runner = ("crossrig_tasks.programs.iree_run", "--driver=local-task")

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        mlir, vmfb = module.sized.product("mlir", "model.mlir"), module.product("module", "module.vmfb")
        tasks = [_import_task(context, module, mlir)]
        arguments = [f"--source={mlir.path}", f"--output={vmfb.name}"]
        flags = [*_CPU_BACKEND, *module.config.flags]
        if not module.cpu.native:
            flags.append(f"--iree-llvmcpu-target-triple={module.cpu.architecture}-unknown-linux-gnu")
        if not _chooses_cpu(context, module):
            if module.cpu.native:
                cpu = Product(f"//models:cpu@{module.cpu.name}", f"{ROOT}/cpu@{module.cpu.name}.flags")
                tasks.append(_cpu_task(context, cpu))
                arguments.append(f"--flags-in={cpu.path}")
            else:
                flags.append(f"--iree-llvmcpu-target-cpu={module.cpu.baseline}")
        command = program(
            context, "crossrig_tasks.programs.iree_compile", *arguments, *(f"--flag={flag}" for flag in flags)
        )
        compiling = vmfb.task(
            command,
            "compile it with IREE",
            inputs=tuple(map(_from_root, module.config.inputs)),
            deps=tuple(task.label for task in tasks),
            origin=module.origin,
        )
        return Compiled(vmfb, [*tasks, compiling])


def _import_task(context: PlanContext, module: Module, mlir: Product) -> Task:
    onnx = module.sized.onnx
    command = program(context, "crossrig_tasks.programs.iree_import", f"--model={onnx.path}", f"--output={mlir.name}")
    return mlir.task(command, "import it into MLIR", deps=(onnx.label,), origin=module.sized.origin)


def _cpu_task(context: PlanContext, cpu: Product) -> Task:
    """Modules are keyed on its output, so two machines share them exactly when their CPUs are alike."""
    command = program(context, "crossrig_tasks.programs.iree_cpu", f"--output={cpu.name}")
    return cpu.task(command, "find this CPU's features", on_device=True)


def _chooses_cpu(context: PlanContext, module: Module) -> bool:
    flags = module.config.flags
    chosen = [at for at, flag in enumerate(flags) if _CHOOSES_CPU.match(flag)]
    for at in chosen:
        if (flags[at].partition("=")[2] or "".join(flags[at + 1 : at + 2])) == "host":
            problem = "remove this flag. This machine's CPU is the default, and as `host` it would not be in the key."
            raise module.origin.at("flags", at).error(context.root, problem)
    return bool(chosen)


def _from_root(pattern: str) -> str:
    negation, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    return pattern if path.startswith("/") else f"{negation}//{path}"
