"""Every hook. A plugin is a module named by an entry point in the group `crossrig`.

Plugins are imported on every command, so they leave heavy imports to the functions that need them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from crossrig.graph.context import PlanContext
    from crossrig.graph.task import Task
    from crossrig.plugins.records import CacheBackend, Command, ExecutorType, Section, Target, TaskType
    from crossrig.running.events import Event

hookspec = pluggy.HookspecMarker("crossrig")
hookimpl = pluggy.HookimplMarker("crossrig")


@hookspec
def crossrig_targets() -> Iterable[Target]:
    """Name the platforms that this plugin owns. Fires when a workspace is loaded."""
    raise NotImplementedError


@hookspec
def crossrig_task_types() -> Iterable[TaskType]:
    """Name what `uses:` may say. Fires before `tasks.yaml` files are read, and at the start of a run."""
    raise NotImplementedError


@hookspec
def crossrig_registry_sections() -> Iterable[Section]:
    """Claim top-level keys of `registry.yaml`. Fires before that file is read."""
    raise NotImplementedError


@hookspec
def crossrig_tasks(context: PlanContext) -> Iterable[Task]:
    """Describe tasks of the plugin's own. Fires while planning, and not when a cached plan still holds."""
    raise NotImplementedError


@hookspec
def crossrig_environments() -> Iterable[Path]:
    """Name folders that hold one recipe per subfolder, as `docker/` does. Fires when a workspace is loaded."""
    raise NotImplementedError


@hookspec
def crossrig_executors() -> Iterable[ExecutorType]:
    """Name what `--executor` may say. Fires at the start of a run, and for `doctor`."""
    raise NotImplementedError


@hookspec
def crossrig_cache_backends() -> Iterable[CacheBackend]:
    """Name what `--remote-cache` may start with. Fires at the start of a run that has one."""
    raise NotImplementedError


@hookspec
def crossrig_commands() -> Iterable[Command]:
    """Add commands. Fires before the command line is parsed."""
    raise NotImplementedError


@hookspec
def crossrig_event(event: Event) -> None:
    """Hear of each event of a run, one at a time, on any thread. The run waits for this to return."""
