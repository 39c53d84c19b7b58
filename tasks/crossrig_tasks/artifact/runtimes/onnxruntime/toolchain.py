"""onnxruntime, which compiles nothing ahead of time."""

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.layout import DECODER, ONNX, Module
from crossrig_tasks.artifact.runtimes.single_program import SingleProgramToolchain
from crossrig_tasks.benchmark.measure.profilers import ProfiledWork, Profiler
from crossrig_tasks.benchmark.results.metrics import FILE_BYTES
from crossrig_tasks.task_edits import extend_task


class OnnxRuntime(SingleProgramToolchain):
    runner = "crossrig_tasks.artifact.runtimes.onnxruntime.programs.run"
    reads = (ONNX, DECODER)
    honours = ("threads", "options", "providers")

    def takes(self, module: Module) -> bool:
        """A config with a provider for NVIDIA's GPUs is for those alone."""
        if not _is_for_cuda(module):
            return super().takes(module)
        return module.backend.driver == "cuda" and module.device.spec.transport == "local"

    def image(self, module: Module) -> str:
        return "onnxruntime-gpu" if _is_for_cuda(module) else super().image(module)

    def arguments(self, context: PlanContext, module: Module) -> list[str]:
        return [f"--provider={name}" for name in module.config.providers]


def _is_for_cuda(module: Module) -> bool:
    return not {"CUDAExecutionProvider", "TensorrtExecutionProvider"}.isdisjoint(module.config.providers)


def _supports(work: ProfiledWork) -> bool:
    is_remote = isinstance(work.module, Module) and work.module.device.spec.remote
    return isinstance(work.toolchain, OnnxRuntime) and not is_remote and work.metric != FILE_BYTES


def _by_node(work: ProfiledWork, context: PlanContext) -> list[Task]:
    return [extend_task(work.task, run=(*work.task.argv, "--profile"))]


ONNXRUNTIME_PROFILER = Profiler("onnxruntime", _supports, _by_node)
