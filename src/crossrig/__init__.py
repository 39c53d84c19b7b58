"""What a plugin needs to describe work. docs/plugins.md has an example of each hook."""

from crossrig.config.origin import Origin
from crossrig.errors import CrossrigError, UsageError
from crossrig.graph.context import PlanContext
from crossrig.graph.task import Kind, Resources, Task
from crossrig.plugins.hooks import hookimpl
from crossrig.plugins.records import Absent, Command, Device, ExecutorType, Section, Target, TaskType

__all__ = [
    "Absent",
    "Command",
    "CrossrigError",
    "Device",
    "ExecutorType",
    "Kind",
    "Origin",
    "PlanContext",
    "Resources",
    "Section",
    "Target",
    "Task",
    "TaskType",
    "UsageError",
    "hookimpl",
]
