"""The hooks that the built-in tasks add to the core's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from crossrig.api import hookspec

if TYPE_CHECKING:
    from crossrig_tasks.artifact.importers import Importer
    from crossrig_tasks.artifact.runtimes.toolchain import ToolchainType
    from crossrig_tasks.benchmark.formats.result_format import ResultFormat
    from crossrig_tasks.benchmark.measure.profilers import Profiler


@hookspec
def crossrig_toolchains() -> Iterable[ToolchainType]:
    """Add values for `toolchain:` in a compile config. Called while planning a workspace that has models."""
    raise NotImplementedError


@hookspec
def crossrig_importers() -> Iterable[Importer]:
    """Add values for a model's `format:`. Called while planning a workspace that has models, and by `models add`."""
    raise NotImplementedError


@hookspec
def crossrig_result_formats() -> Iterable[ResultFormat]:
    """Add values for a benchmark's `format:`. Called while planning, and before a sample or a results file is read."""
    raise NotImplementedError


@hookspec
def crossrig_profilers() -> Iterable[Profiler]:
    """Add profilers for `ab --why` and `crossrig profile`. Of those that suit a benchmark, the last is used."""
    raise NotImplementedError
