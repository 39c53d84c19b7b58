"""The first release's import path for a device's route. New code imports from `crossrig_tasks.program_api`."""

from crossrig_tasks.program_api.transport.route import DeviceFault, Mismatch, Route, given_route

__all__ = ["DeviceFault", "Mismatch", "Route", "given_route"]
