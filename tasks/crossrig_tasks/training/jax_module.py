"""What a task has traced from JAX, as a module that the toolchains compile and run like any model's."""

import msgspec

from crossrig.api import Origin, PlanContext, Task, suggest
from crossrig_tasks.artifact.layout import Module, Product, SizedModel
from crossrig_tasks.artifact.model_spec import Model
from crossrig_tasks.artifact.runtimes.iree.toolchain import Iree
from crossrig_tasks.artifact.runtimes.toolchain import toolchain_of
from crossrig_tasks.artifact.sections import DEFAULT, CompileConfig
from crossrig_tasks.artifact.verification import device_fields
from crossrig_tasks.devices.backend import Backend
from crossrig_tasks.devices.spec import DeclaredDevice
from crossrig_tasks.devices.target import DeviceTarget

JAX_IMAGE = "jax"
_TOLERANCE = 1e-5


class _TracedModel(SizedModel, frozen=True, kw_only=True):
    source: Product

    @property
    def name(self) -> str:
        return self.model_name

    @property
    def reference(self) -> Product:
        return self.source

    def product(self, stage: str, name: str) -> Product:
        return Product(f"//{self.package}:{self.name}-{stage}", f"build/{self.package}/{self.name}/{name}")


class _TracedModule(Module, frozen=True, kw_only=True):
    declared: Origin

    @property
    def origin(self) -> Origin:
        return self.declared


class JaxModule:
    """`source` is a folder with `<name>.mlir`, and with its inputs and outputs as a model's reference has them."""

    def __init__(
        self,
        context: PlanContext,
        name: str,
        source: Product,
        placing: tuple[DeviceTarget, Backend, DeclaredDevice],
        origin: Origin,
        *,
        variant: str = DEFAULT,
        config: str | None = None,
    ) -> None:
        configs = context.sections["compile_configs"]
        if config and config not in configs:
            problem = f'there is no compile config "{config}".{suggest(config, configs)}'
            raise origin.at("compile_config").error(context.root, problem)
        model = Model(
            path=f"{source.path}/{name}.mlir",
            deps=(source.label,),
            format="stablehlo",
            inputs=(f"{source.path}/input-0.npy",),
            outputs=(f"{source.path}/output-0.npy",),
            tolerance=_TOLERANCE,
        )
        sized = _TracedModel(name, model, 1, source.label[2:].partition(":")[0], source=source)
        declared = Origin().at("compile_configs", config) if config else origin
        chosen = configs[config] if config else CompileConfig()
        self.module = module = _TracedModule(sized, variant, chosen, *placing, declared=declared)
        if not isinstance(toolchain := toolchain_of(context, module), Iree):
            raise origin.at("compile_config").error(context.root, f'"{config}" must be a compile config for IREE.')
        self.toolchain = toolchain
        compiled, runtime = toolchain.compile(context, module), toolchain.runtime(context, module)
        self.compiled = compiled.product
        self.preparation = [on_request(task) for task in (*compiled.tasks, *(runtime.tasks if runtime else ()))]
        self.fields = device_fields(module, toolchain, compiled, runtime)
        """Those of a task that runs it."""


def on_request(task: Task) -> Task:
    return msgspec.structs.replace(task, manual=True)
