"""onnxruntime with its default optimisations. It compiles nothing ahead of time."""

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.layout import Module
from crossrig_tasks.artifact.runtimes.single_program import SingleProgramToolchain
from crossrig_tasks.artifact.runtimes.toolchain import Compiled
from crossrig_tasks.benchmark.measure.profilers import ProfiledWork, Profiler
from crossrig_tasks.benchmark.results.metrics import FILE_BYTES
from crossrig_tasks.task_edits import extend_task


class OnnxRuntime(SingleProgramToolchain):
    runner = "crossrig_tasks.artifact.runtimes.onnxruntime.programs.run"

    def supports(self, module: Module) -> bool:
        return self.takes(module) and not (module.run.driver or module.run.flags)

    def arguments(self, context: PlanContext, module: Module) -> list[str]:
        return [f"--threads={module.run.threads}"] if module.run.threads else []

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        for key in ("flags", "inputs"):
            if getattr(module.config, key):
                raise module.origin.at(key).error(context.root, f'the toolchain "onnxruntime" takes no {key}.')
        return Compiled(
            module.sized.onnx, weights=module.sized.weights if module.sized.model.external_weights else None
        )


def _supports(work: ProfiledWork) -> bool:
    return isinstance(work.toolchain, OnnxRuntime) and work.metric != FILE_BYTES


def _by_node(work: ProfiledWork, context: PlanContext) -> list[Task]:
    return [extend_task(work.task, run=(*work.task.argv, "--profile"))]


ONNXRUNTIME_PROFILER = Profiler("onnxruntime", _supports, _by_node)
