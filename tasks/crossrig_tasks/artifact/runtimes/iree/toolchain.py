"""IREE: its pinned wheels, or the user's own build."""

import re
from collections.abc import Sequence

import msgspec

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.layout import DECODER, MLIR_GRAPH, ONNX, ROOT, RUNTIME_IMAGE, TFLITE, Module, Product
from crossrig_tasks.artifact.model_spec import GENERATED, MLIR
from crossrig_tasks.artifact.model_tasks import from_root, reading_sources
from crossrig_tasks.artifact.runtimes.iree.custom_builds import IreeTools, tools_of
from crossrig_tasks.artifact.runtimes.iree.device_tools import tools_for
from crossrig_tasks.artifact.runtimes.toolchain import Compiled, refuse_settings, sampling_arguments
from crossrig_tasks.benchmark.measure.settings import Measuring
from crossrig_tasks.devices.backend import Detection
from crossrig_tasks.devices.spec import IREE_TOOLS
from crossrig_tasks.program import Program, program

_CHOOSING = {"local-task": "iree-llvmcpu-target-cpu(-features)?", "cuda": "iree-cuda-target"}
_IMPORTER = "crossrig_tasks.artifact.runtimes.iree.programs.import_onnx"
_TFLITE_IMPORTER = "crossrig_tasks.artifact.runtimes.iree.programs.import_tflite"


class Iree:
    """IREE's toolchain. Subclass it for a target that links or runs IREE's kernels in another way."""

    reads = (ONNX, DECODER, TFLITE, MLIR_GRAPH)

    def supports(self, module: Module) -> bool:
        """A language model's decode loop is in Python, and gives it integers of 64 bits."""
        can_generate = module.device.spec.transport == "local" and not module.backend.narrow
        return can_generate or module.sized.graph_format != DECODER

    def image(self, module: Module) -> str:
        """Only a driver or an emulator on this machine needs the target's own."""
        near = not module.target.architecture and not module.device.spec.remote
        return module.target.image if near and module.target.image else RUNTIME_IMAGE

    def needs(self, module: Module) -> tuple[str, ...]:
        spec = module.device.spec
        return (IREE_TOOLS,) if spec.iree_tools or (spec.transport != "local" and not module.backend.wheel) else ()

    def runtime(self, context: PlanContext, module: Module) -> Compiled | None:
        spec, machine = module.device.spec, module.backend.wheel
        if machine and spec.transport != "local" and not spec.iree_tools:
            return tools_for(context, module, machine, tools_of(context, module).release)
        return None

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        vmfb, weights = module.compiled("module.vmfb"), _parameters(module)
        tasks = self.compile_tasks(context, module, vmfb, "crossrig_tasks.artifact.runtimes.iree.programs.compile")
        return Compiled(vmfb, [*tasks, _parameters_task(context, module, weights)] if weights else tasks, weights)

    def compile_tasks(self, context: PlanContext, module: Module, product: Product, compiler: str) -> list[Task]:
        """The tasks that import and compile a module. `compiler` is a program that uses `IreeCompiler`."""
        refuse_settings(context, module, "providers", "options")
        backend, tools, tasks = module.backend, tools_of(context, module), []
        if module.sized.model.format in MLIR:
            (source,), fields = module.sized.sources, reading_sources(context, module.sized)
        else:
            source, importing = _import(context, module)
            tasks.append(importing)
            fields = {"deps": (), "inputs": ()}
        flags = [*backend.flags, *(["--iree-input-demote-i64-to-i32"] if backend.narrow else [])]
        processor = () if _chooses_processor(context, module) else backend.processor
        detected = []
        if isinstance(processor, Detection):
            name = f"{processor.name}@{module.target.name}"
            tasks.append(_detection_task(context, processor, Product(f"//models:{name}", f"{ROOT}/{name}.flags")))
            detected.append(f"{ROOT}/{name}.flags")
        else:
            flags += processor
        flags += module.config.flags
        arguments = [f"--source={source}", f"--output={product.name}", *(f"--flags-in={path}" for path in detected)]
        command = program(context, compiler, *arguments, *tools.arguments, *(f"--flag={flag}" for flag in flags))
        shown = [source, "-o", product.path, *flags, *(f"@{path}" for path in detected)]
        compiling = product.task(
            tools.using(command, ("iree-compile", "iree-lld"), shown),
            "compile it with IREE",
            inputs=(*fields["inputs"], *map(from_root, module.config.inputs)),
            deps=(*fields["deps"], *(task.label for task in tasks)),
            origin=module.origin,
        )
        return [*tools.tasks, *tasks, compiling]

    def run(self, context: PlanContext, module: Module, compiled: Product, folder: str) -> Program:
        if module.sized.graph_format == DECODER:
            return _generating(context, module, compiled, f"--outputs={folder}")
        return self._program(context, module, compiled, "iree-run-module", [f"--outputs={folder}"], [])

    def sample(self, context: PlanContext, module: Module, compiled: Product, measuring: Measuring) -> Program:
        if module.sized.graph_format == DECODER:
            return _generating(context, module, compiled, *sampling_arguments(measuring))
        singles = [f"--inferences={measuring.inferences}"] if measuring.inferences else []
        flags = ["--benchmark_format=json", f"--benchmark_repetitions={measuring.repetitions}"]
        flags += [f"--benchmark_min_time={measuring.min_time}s", f"--benchmark_min_warmup_time={measuring.min_time}"]
        return self._program(context, module, compiled, "iree-benchmark-module", singles, flags)

    def trace(self, context: PlanContext, module: Module, compiled: Product, file: str) -> Program | None:
        if module.device.spec.transport != "local" or module.sized.graph_format == DECODER:
            return None
        flags = ["--benchmark_min_time=3x"]
        command = self._program(context, module, compiled, "tracy/iree-benchmark-module", [f"--trace={file}"], flags)
        return msgspec.structs.replace(command, equivalent=())

    def run_with(self, context: PlanContext, module: Module, compiled: Product, runner: str, outputs: str) -> Program:
        """As `run`, but with another program, which takes the same arguments."""
        command = self._program(context, module, compiled, "iree-run-module", [f"--outputs={outputs}"], [], runner)
        return msgspec.structs.replace(command, equivalent=())

    def _program(
        self,
        context: PlanContext,
        module: Module,
        compiled: Product,
        tool: str,
        arguments: Sequence[str],
        flags: Sequence[str],
        runner: str = "crossrig_tasks.artifact.runtimes.iree.programs.run",
    ) -> Program:
        run, reference, weights = module.run, module.sized.reference.path, _parameters(module)
        driver, runtime = run.driver or module.backend.driver, self.runtime(context, module)
        inputs = f"{reference}/{'inputs-i32' if _is_narrowed(module) else 'inputs'}.flags"
        flags = [f"--function={module.sized.model.function}", *flags, *run.flags]
        tools = tools_of(context, module) if module.device.spec.transport == "local" else IreeTools()
        command = program(
            context,
            runner,
            *(f"--module={compiled.path}", f"--reference={reference}", f"--inputs={inputs}", f"--driver={driver}"),
            *([f"--threads={run.threads}"] if run.threads else []),
            *([f"--parameters={weights.path}"] if weights else []),
            *([f"--runtime={runtime.product.path}"] if runtime else []),
            *tools.arguments,
            *arguments,
            *(f"--flag={flag}" for flag in flags),
        )
        shown = [f"--device={driver}", f"--module={compiled.path}", f"--flagfile={inputs}"]
        shown += [f"--parameters=model={weights.path}"] if weights else []
        shown += [f"--task_topology_group_count={run.threads}"] if run.threads else []
        return tools.using(command, (tool,), [*shown, *flags])


def _generating(context: PlanContext, module: Module, compiled: Product, *arguments: str) -> Program:
    """IREE's tools call a function with fixed inputs. A decode loop needs its Python binding."""
    run = module.run
    return program(
        context,
        "crossrig_tasks.artifact.runtimes.iree.programs.generate",
        *(f"--module={compiled.path}", f"--reference={module.sized.reference.path}"),
        f"--driver={run.driver or module.backend.driver}",
        *([f"--threads={run.threads}"] if run.threads else []),
        *(f"--flag={flag}" for flag in run.flags),
        *arguments,
    )


def _is_narrowed(module: Module) -> bool:
    """The flag that demotes integers leaves the inputs 64 bits wide, and the module then reads them wrongly."""
    is_onnx = module.sized.graph_format == ONNX
    return module.backend.narrow and is_onnx and module.sized.model.format not in (*GENERATED, "resnet")


def _parameters(module: Module) -> Product | None:
    apart = module.sized.model.external_weights and module.backend.parameters
    return module.sized.shared("parameters", "weights.irpa") if apart else None


def _parameters_task(context: PlanContext, module: Module, parameters: Product) -> Task:
    weights = module.sized.weights
    command = program(context, _IMPORTER, f"--model={weights.paths[1]}", f"--parameters={parameters.name}")
    return parameters.task(command, "its weights, for IREE", deps=(weights.label,), origin=module.sized.origin)


def _import(context: PlanContext, module: Module) -> tuple[str, Task]:
    """The MLIR's path, and its task."""
    sized, narrowed, apart = module.sized, _is_narrowed(module), bool(_parameters(module))
    if sized.graph_format == TFLITE:
        tosa = sized.product("mlir", "model.mlirbc")
        command = program(context, _TFLITE_IMPORTER, f"--model={sized.graph.path}", f"--output={tosa.name}")
        fields = {"image": "tosa", "deps": (sized.graph.label,), "origin": sized.origin}
        return tosa.path, tosa.task(command, "import it into MLIR", **fields)
    form = ("-i32" if narrowed else "") + ("-whole" if sized.model.external_weights and not apart else "")
    mlir = sized.product(f"mlir{form}", f"model{form}.mlir")
    arguments = [*(["--narrow"] if narrowed else []), *(["--without-weights"] if apart else [])]
    command = program(context, _IMPORTER, f"--model={sized.onnx.path}", f"--output={mlir.name}", *arguments)
    return mlir.path, mlir.task(command, "import it into MLIR", deps=(sized.onnx.label,), origin=sized.origin)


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
