"""Running and sampling a module, for toolchains that do both with one program."""

from crossrig.api import PlanContext
from crossrig_tasks.artifact.layout import RUNTIME_IMAGE, Module, Product
from crossrig_tasks.artifact.model_spec import MLIR
from crossrig_tasks.artifact.runtimes.toolchain import Compiled, sampling_arguments
from crossrig_tasks.benchmark.measure.settings import Measuring
from crossrig_tasks.program import Program, program


class SingleProgramToolchain:
    """A base for a `Toolchain` that runs and times a module with one program, on this machine's own CPU.

    Set `runner`, and write `compile`. The program takes the arguments of `program_api.sample_parser`.
    """

    runner: str
    """The program's Python module."""

    def supports(self, module: Module) -> bool:
        """By default: an ONNX model, on this machine's CPU, with a run config that sets nothing."""
        return self.takes(module) and not (module.run.driver or module.run.threads or module.run.flags)

    def takes(self, module: Module) -> bool:
        here = module.target.architecture is not None and module.device.spec.transport == "local"
        return here and module.sized.model.format not in MLIR

    def image(self, module: Module) -> str:
        """The environment of the program. Override it to name your own."""
        return RUNTIME_IMAGE

    def needs(self, module: Module) -> tuple[str, ...]:
        return ()

    def runtime(self, context: PlanContext, module: Module) -> Compiled | None:
        return None

    def arguments(self, context: PlanContext, module: Module) -> list[str]:
        """More arguments for the program."""
        return []

    def run(self, context: PlanContext, module: Module, compiled: Product, folder: str) -> Program:
        return self._program(context, module, compiled, f"--outputs={folder}")

    def sample(self, context: PlanContext, module: Module, compiled: Product, measuring: Measuring) -> Program:
        return self._program(context, module, compiled, *sampling_arguments(measuring))

    def trace(self, context: PlanContext, module: Module, compiled: Product, file: str) -> Program | None:
        return None

    def _program(self, context: PlanContext, module: Module, compiled: Product, *arguments: str) -> Program:
        files = (f"--module={compiled.path}", f"--reference={module.sized.reference.path}")
        return program(context, self.runner, *files, *self.arguments(context, module), *arguments)
