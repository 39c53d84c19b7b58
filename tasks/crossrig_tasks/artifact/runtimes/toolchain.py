"""What a compiler or runtime for models provides, and finding the one that a module needs."""

import functools
import pkgutil
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import msgspec

from crossrig.api import PlanContext, Task, UsageError, suggest
from crossrig_tasks.artifact.layout import MLIR_GRAPH, ONNX, Module, Product
from crossrig_tasks.benchmark.measure.settings import Measuring
from crossrig_tasks.program import Program


class Compiled(NamedTuple):
    """What a toolchain makes of a model, and the tasks that make it."""

    product: Product
    """What is run."""
    tasks: Sequence[Task] = ()
    """What makes it from `module.sized.onnx`. Modules may share a task, if they describe it alike."""
    weights: Product | None = None
    """What it reads as it runs, which other modules may share."""

    @property
    def products(self) -> list[Product]:
        return [self.product, *filter(None, [self.weights])]


class Toolchain(Protocol):
    """A compiler or runtime for models. It describes tasks and programs, and runs nothing itself.

    `run` and `sample` find the inputs, `input-0.npy` and so on, in the folder `module.sized.reference.path`.
    An attribute `reads` may list the graph formats that it takes. Without one, those are `onnx` and `mlir`.
    """

    def supports(self, module: Module) -> bool:
        """Whether it can compile this model for this back end, and run it with this config on this device."""

    def image(self, module: Module) -> str:
        """The environment of `run` and `sample`."""

    def needs(self, module: Module) -> tuple[str, ...]:
        """What it needs of the device, for the probe."""

    def runtime(self, context: PlanContext, module: Module) -> Compiled | None:
        """What must be sent to the device besides the module."""

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        """Describe the tasks that compile it. A runtime that reads ONNX returns `Compiled(module.sized.onnx)`."""

    def run(self, context: PlanContext, module: Module, compiled: Product, folder: str) -> Program:
        """Runs the module once, makes the folder, and writes `output-0.npy` and so on into it."""

    def sample(self, context: PlanContext, module: Module, compiled: Product, measuring: Measuring) -> Program:
        """Times the module in one process, and prints Google Benchmark's JSON."""

    def trace(self, context: PlanContext, module: Module, compiled: Product, file: str) -> Program | None:
        """Runs the module under Tracy, if it can, and writes the capture."""


class ToolchainType(msgspec.Struct, frozen=True):
    """What `toolchain: <name>` means in a compile config."""

    name: str
    create: Callable[[], Toolchain]
    """Usually the class. It is called only if a model uses the toolchain."""


def toolchain_of(context: PlanContext, module: Module) -> Toolchain:
    name, builds = module.config.toolchain, context.sections["toolchains"]
    replacements = {name: named_toolchain(name, path) for name, path in module.backend.toolchains.items()}
    known: dict[str, ToolchainType] = {**context.collect("crossrig_toolchains", "toolchain"), **replacements}
    if name not in known and name not in builds:
        problem = f'no installed plugin provides the toolchain "{name}".{suggest(name, [*known, *builds])}'
        raise module.origin.at("toolchain").error(context.root, problem)
    return _created(known["iree" if name in builds else name])


def can_read(toolchain: Toolchain, module: Module) -> bool:
    return module.sized.graph_format in getattr(toolchain, "reads", (ONNX, MLIR_GRAPH))


def refuse_settings(context: PlanContext, module: Module, *keys: str) -> None:
    """Raise an error if the module's compile config has one of these keys, which its toolchain cannot honour."""
    for key in (key for key in keys if getattr(module.config, key)):
        raise module.origin.at(key).error(context.root, f'the toolchain "{module.config.toolchain}" takes no {key}.')


@functools.cache
def named_toolchain(name: str, path: str) -> ToolchainType:
    """`path` is `module:class`, which is imported only if a model uses it."""
    return ToolchainType(name, lambda: pkgutil.resolve_name(path)())


@functools.cache
def _created(toolchain_type: ToolchainType) -> Toolchain:
    if not callable(toolchain_type.create):
        raise UsageError(f'The ToolchainType "{toolchain_type.name}" must be given a class, and not an instance of it.')
    return toolchain_type.create()


def sampling_arguments(measuring: Measuring) -> list[str]:
    inferences = [f"--inferences={measuring.inferences}"] if measuring.inferences else []
    return [f"--repetitions={measuring.repetitions}", f"--min-time={measuring.min_time}", *inferences]
