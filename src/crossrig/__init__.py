"""What a plugin needs to describe work. docs/plugins.md lists the hooks, and the rest of the public API."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crossrig.config.origin import Origin
    from crossrig.errors import CrossrigError, UsageError
    from crossrig.graph.context import PlanContext
    from crossrig.graph.task import DeviceEntry, Kind, Resources, Task
    from crossrig.plugins.hooks import hookimpl
    from crossrig.plugins.records import Absent, CacheBackend, Command, Device, ExecutorType, Section, Target, TaskType

__all__ = [
    "Absent",
    "CacheBackend",
    "Command",
    "CrossrigError",
    "Device",
    "DeviceEntry",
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
_HOMES = ("errors", "config.origin", "graph.task", "graph.context", "plugins.hooks", "plugins.records")


def __getattr__(name: str) -> object:
    """Imported when first used, so that the command can start its lookahead before these are."""
    for home in _HOMES if name in __all__ else ():
        module = __import__(f"crossrig.{home}", fromlist=["__name__"])
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'crossrig' has no attribute {name!r}")
