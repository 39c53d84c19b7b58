"""The first release's import path for `crossrig_tasks.program_api.Connection`."""

from crossrig_tasks.program_api.transport.connection import Answer
from crossrig_tasks.program_api.transport.connection import Connection as Link

__all__ = ["Answer", "Link"]
