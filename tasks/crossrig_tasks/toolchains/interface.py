"""What a compiler or runtime provides. One is found by its entry point in the group `crossrig.toolchains`."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Protocol, cast

from crossrig import PlanContext, Task
from crossrig.errors import suggest
from crossrig.plugins.entry_points import find_entry_points, load_entry_point
from crossrig_tasks.artifact.layout import Module, Product
from crossrig_tasks.program import Program
from crossrig_tasks.registry import Measuring


class Compiled(NamedTuple):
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
    """`run` and `sample` find the inputs, `input-0.npy` and so on, in `module.sized.reference`."""

    def supports(self, module: Module) -> bool:
        """Whether it can compile this model for this back end, and run it with this config on this device."""

    def image(self, module: Module) -> str:
        """The environment of `run` and `sample`."""

    def needs(self, module: Module) -> tuple[str, ...]:
        """What it needs of the device, for the probe."""

    def runtime(self, context: PlanContext, module: Module) -> Compiled | None:
        """What must be sent to the device besides the module."""

    def compile(self, context: PlanContext, module: Module) -> Compiled: ...

    def run(self, context: PlanContext, module: Module, compiled: Product, folder: str) -> Program:
        """Runs the module once, makes the folder, and writes `output-0.npy` and so on into it."""

    def sample(self, context: PlanContext, module: Module, compiled: Product, measuring: Measuring) -> Program:
        """Times the module in one process, and prints Google Benchmark's JSON."""

    def trace(self, context: PlanContext, module: Module, compiled: Product, file: str) -> Program | None:
        """Runs the module under Tracy, if it can, and writes the capture."""


def toolchain_of(context: PlanContext, module: Module) -> Toolchain:
    name, builds = module.config.toolchain, context.sections["toolchains"]
    known = {**_installed(), **module.backend.toolchains}
    if name not in known and name not in builds:
        problem = f'no installed plugin provides the toolchain "{name}".{suggest(name, [*known, *builds])}'
        raise module.origin.at("toolchain").error(context.root, problem)
    return _load(known["iree" if name in builds else name])


def toolchain_names() -> list[str]:
    return list(_installed())


def sampling_arguments(measuring: Measuring) -> list[str]:
    return [f"--repetitions={measuring.repetitions}", f"--min-time={measuring.min_time}"]


@functools.cache
def _installed() -> dict[str, str]:
    return find_entry_points("crossrig.toolchains")


@functools.cache
def _load(reference: str) -> Toolchain:
    return cast(type[Toolchain], load_entry_point(reference))()
