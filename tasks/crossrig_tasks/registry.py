"""The first release's import path for a toolchain's settings. New code imports from `crossrig_tasks.api`."""

from crossrig_tasks.artifact.sections import CompileConfig, RunConfig
from crossrig_tasks.benchmark.measure.settings import Measuring

__all__ = ["CompileConfig", "Measuring", "RunConfig"]
