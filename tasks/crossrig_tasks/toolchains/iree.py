"""IREE, from its wheels."""

import re

from crossrig import PlanContext, Task
from crossrig_tasks.artifact.backend import Detection
from crossrig_tasks.artifact.layout import ROOT, RUNTIME_IMAGE, Module, Product
from crossrig_tasks.devices.spec import IREE_TOOLS
from crossrig_tasks.program import program
from crossrig_tasks.toolchains.interface import Compiled
from crossrig_tasks.toolchains.iree_runtime import tools_for
from crossrig_tasks.toolchains.runner import Runner

_CHOOSING = {"local-task": "iree-llvmcpu-target-cpu(-features)?", "cuda": "iree-cuda-target"}


class Iree(Runner):
    runner = ("crossrig_tasks.programs.iree_run",)

    def supports(self, module: Module) -> bool:
        return True

    def image(self, module: Module) -> str:
        """Only a driver or an emulator on this machine needs the target's own."""
        near = not module.platform.architecture and not module.device.spec.remote
        return module.platform.image if near else RUNTIME_IMAGE

    def needs(self, module: Module) -> tuple[str, ...]:
        spec = module.device.spec
        return (IREE_TOOLS,) if spec.iree_tools or (spec.form != "local" and not module.backend.wheel) else ()

    def runtime(self, context: PlanContext, module: Module) -> Compiled | None:
        spec, machine = module.device.spec, module.backend.wheel
        return tools_for(context, module, machine) if machine and spec.form != "local" and not spec.iree_tools else None

    def arguments(self, context: PlanContext, module: Module) -> list[str]:
        runtime = self.runtime(context, module)
        arguments = [f"--driver={module.backend.driver}", *(["--narrow"] if _is_narrowed(module) else [])]
        return [*arguments, f"--runtime={runtime.product.path}"] if runtime else arguments

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        vmfb = module.compiled("module.vmfb")
        return Compiled(vmfb, self.compiling(context, module, vmfb, "crossrig_tasks.programs.iree_compile"))

    def compiling(self, context: PlanContext, module: Module, product: Product, compiler: str) -> list[Task]:
        """`compiler` is a program that takes the arguments of `iree_compile`."""
        backend, narrowed = module.backend, _is_narrowed(module)
        mlir = module.sized.product(*(("mlir-i32", "model-i32.mlir") if narrowed else ("mlir", "model.mlir")))
        tasks = [_import_task(context, module, mlir, narrowed)]
        arguments = [f"--source={mlir.path}", f"--output={product.name}"]
        flags = [*backend.flags, *(["--iree-input-demote-i64-to-i32"] if backend.narrow else [])]
        processor = () if _chooses_processor(context, module) else backend.processor
        if isinstance(processor, Detection):
            name = f"{processor.name}@{module.platform.name}"
            detected = Product(f"//models:{name}", f"{ROOT}/{name}.flags")
            tasks.append(_detection_task(context, processor, detected))
            arguments.append(f"--flags-in={detected.path}")
        else:
            flags += processor
        compiling = product.task(
            program(context, compiler, *arguments, *(f"--flag={flag}" for flag in (*flags, *module.config.flags))),
            "compile it with IREE",
            inputs=tuple(map(_from_root, module.config.inputs)),
            deps=tuple(task.label for task in tasks),
            origin=module.origin,
        )
        return [*tasks, compiling]


def _is_narrowed(module: Module) -> bool:
    """The flag that demotes integers leaves the inputs 64 bits wide, and the module then reads them wrongly."""
    return module.backend.narrow and bool(module.sized.model.sentences)


def _import_task(context: PlanContext, module: Module, mlir: Product, narrowed: bool) -> Task:
    onnx = module.sized.onnx
    arguments = [f"--model={onnx.path}", f"--output={mlir.name}", *(["--narrow"] if narrowed else [])]
    command = program(context, "crossrig_tasks.programs.iree_import", *arguments)
    return mlir.task(command, "import it into MLIR", deps=(onnx.label,), manual=narrowed, origin=module.sized.origin)


def _detection_task(context: PlanContext, detection: Detection, flags: Product) -> Task:
    """Modules are keyed on its output, so two machines share them exactly when their processors are alike."""
    command = program(context, *detection.program, f"--output={flags.name}")
    return flags.task(command, detection.description, on_device=True, device=detection.device)


def _chooses_processor(context: PlanContext, module: Module) -> bool:
    flags = module.config.flags
    choosing = _CHOOSING.get(module.backend.driver)
    chosen = [at for at, flag in enumerate(flags) if choosing and re.match(rf"--?{choosing}(=|$)", flag)]
    for at in chosen:
        if (flags[at].partition("=")[2] or "".join(flags[at + 1 : at + 2])) == "host":
            problem = "remove this flag. This machine's CPU is the default, and as `host` it would not be in the key."
            raise module.origin.at("flags", at).error(context.root, problem)
    return bool(chosen)


def _from_root(pattern: str) -> str:
    negation, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    return pattern if path.startswith("/") else f"{negation}//{path}"
