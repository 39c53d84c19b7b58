"""The first release's import path for `crossrig_tasks.program_api.connect_to_device`."""

from crossrig_tasks.program_api.transport.connect import connect_to_device as task_link

__all__ = ["task_link"]
