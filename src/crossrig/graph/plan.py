"""The plan: every task of a workspace, in an order that puts dependencies first."""

import msgspec

from crossrig.config.registry import Settings
from crossrig.graph.packages import PackageLayout
from crossrig.model.device import DeviceEntry
from crossrig.model.task import Task


class Plan(msgspec.Struct, frozen=True):
    """Every task of a workspace, dependencies first."""

    settings: Settings
    template_patterns: dict[str, tuple[str, ...]]
    layout: PackageLayout
    tasks: dict[str, Task]
    """By label."""
    consulted: dict[str, str | None]
    """The content of each file that the plan was made from; None for one that was absent."""
    devices: dict[str, tuple[DeviceEntry, ...]]
    """By target."""
    measured_types: frozenset[str]
    """The task types that have a coordinator."""
    folders_with: dict[str, frozenset[str]]
    """What plugins were told, by suffix."""

    @property
    def packages(self) -> tuple[str, ...]:
        return self.layout.packages
