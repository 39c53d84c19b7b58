"""The first release's import path for back ends. New code imports from `crossrig_tasks.api`."""

from crossrig_tasks.devices.backend import ON_THE_CPU, Backend, Detection

__all__ = ["ON_THE_CPU", "Backend", "Detection"]
