"""The first release's import path for executors. New code imports from `crossrig.api`."""

from crossrig.model.environment import Environment
from crossrig.model.execution import CONTAINER_ROOT, Announce, Cluster, Executor, Exit, Folder, Output, Request, Site

__all__ = [
    "CONTAINER_ROOT",
    "Announce",
    "Cluster",
    "Environment",
    "Executor",
    "Exit",
    "Folder",
    "Output",
    "Request",
    "Site",
]
