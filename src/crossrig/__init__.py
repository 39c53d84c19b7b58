"""crossrig's core. Its public API is `crossrig.api`; the first release's names are also here."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crossrig.api import (
        Absent,
        CacheBackend,
        Command,
        CrossrigError,
        Device,
        DeviceEntry,
        ExecutorType,
        Kind,
        Origin,
        PlanContext,
        Resources,
        Section,
        Target,
        Task,
        TaskType,
        UsageError,
        hookimpl,
    )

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


def __getattr__(name: str) -> object:
    """Imported when first used, so that the command can take its fast path without them."""
    if name not in __all__:
        raise AttributeError(f"module 'crossrig' has no attribute {name!r}")
    import crossrig.api

    return getattr(crossrig.api, name)
