"""The first release's import path for toolchains. New code imports from `crossrig_tasks.api`."""

from crossrig_tasks.artifact.runtimes.toolchain import Compiled, Toolchain

__all__ = ["Compiled", "Toolchain"]
