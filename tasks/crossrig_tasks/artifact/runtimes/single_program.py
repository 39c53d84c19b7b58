"""Running and sampling a module, for toolchains that do both with one program."""

from crossrig.api import PlanContext
from crossrig_tasks.artifact.layout import ONNX, RUNTIME_IMAGE, Module, Product
from crossrig_tasks.artifact.runtimes.remote_python import on_its_device, packages_for
from crossrig_tasks.artifact.runtimes.toolchain import Compiled, refuse_settings, sampling_arguments
from crossrig_tasks.benchmark.measure.settings import Measuring
from crossrig_tasks.program import Program, program


class SingleProgramToolchain:
    """A base for a `Toolchain` that runs and times a module with one program, on a CPU.

    That is this machine's, or that of a device with `python`, which is sent the packages of `image`.

    Set `runner`. The program takes the arguments of `program_api.sample_parser`.
    """

    runner: str
    """The program's Python module."""
    reads: tuple[str, ...] = (ONNX,)
    """The graph formats that it takes. Add `onnx-decoder`, for language models, if the program uses `run_model`."""
    honours: tuple[str, ...] = ()
    """Which of a run config's `threads` and a compile config's `options` the program honours."""

    def supports(self, module: Module) -> bool:
        """By default: a graph that it reads, on a CPU, with a run config that it can honour."""
        return self.takes(module) and not self.unsupported(module)

    def takes(self, module: Module) -> bool:
        is_in_reach = module.device.spec.transport == "local" or bool(module.device.spec.python)
        return is_in_reach and module.target.architecture is not None and module.sized.graph_format in self.reads

    def unsupported(self, module: Module) -> list[str]:
        """The keys of the run config that it cannot honour."""
        return [key for key in ("driver", "threads", "flags") if getattr(module.run, key) and key not in self.honours]

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        """By default, the program reads the model's graph as it is."""
        keys = ("flags", "inputs", "providers", "options")
        refuse_settings(context, module, *(key for key in keys if key not in self.honours))
        return Compiled(
            module.sized.graph, weights=module.sized.weights if module.sized.model.external_weights else None
        )

    def image(self, module: Module) -> str:
        """The environment of the program. Override it to name your own."""
        return RUNTIME_IMAGE

    def needs(self, module: Module) -> tuple[str, ...]:
        return ()

    def runtime(self, context: PlanContext, module: Module) -> Compiled | None:
        return packages_for(context, module, self.image(module)) if module.device.spec.python else None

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
        settings = {
            "threads": [f"--threads={module.run.threads}"] if module.run.threads else [],
            "options": [f"--option={name}={value}" for name, value in module.config.options.items()],
        }
        honoured = (flag for key in self.honours for flag in settings.get(key, ()))
        arguments = (*files, *honoured, *self.arguments(context, module), *arguments)
        if module.device.spec.python:
            packages = packages_for(context, module, self.image(module)).product
            return on_its_device(context, module, packages, self.runner, *arguments)
        return program(context, self.runner, *arguments)
