"""onnxruntime with its default optimisations. It compiles nothing ahead of time."""

from crossrig import PlanContext
from crossrig_tasks.artifact.layout import IMAGE, Module, Product
from crossrig_tasks.program import Program, program
from crossrig_tasks.registry import Measuring
from crossrig_tasks.toolchains.interface import Compiled, sampling_arguments


class OnnxRuntime:
    image = IMAGE

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        for key in ("flags", "inputs"):
            if getattr(module.config, key):
                raise module.origin.at(key).error(context.root, f'the toolchain "onnxruntime" takes no {key}.')
        return Compiled(module.sized.onnx)

    def run(self, context: PlanContext, module: Module, compiled: Product, folder: str) -> Program:
        return _runner(context, module, compiled, f"--outputs={folder}")

    def sample(self, context: PlanContext, module: Module, compiled: Product, measuring: Measuring) -> Program:
        return _runner(context, module, compiled, *sampling_arguments(measuring))


def _runner(context: PlanContext, module: Module, compiled: Product, *arguments: str) -> Program:
    files = (f"--module={compiled.path}", f"--reference={module.sized.reference.path}")
    return program(context, "crossrig_tasks.programs.onnxruntime_run", *files, *arguments)
