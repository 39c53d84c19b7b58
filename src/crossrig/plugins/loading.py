"""Finding plugins, and gathering what they offer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from crossrig.errors import UsageError, suggest
from crossrig.plugins import builtin, hooks
from crossrig.plugins.entry_points import find_entry_points, load_entry_point
from crossrig.plugins.local import local_plugins

if TYPE_CHECKING:
    from crossrig.graph.context import PlanContext
    from crossrig.graph.task import Task
    from crossrig.plugins.records import CacheBackend, Command, ExecutorType, Section, Target, TaskType
    from crossrig.running.events import Event


def load_plugins(root: Path | None = None) -> Plugins:
    """Those that are installed, and then those of the workspace at `root`."""
    found = {}
    for name, value in (find_entry_points("crossrig") | (local_plugins(root) if root else {})).items():
        try:
            found[name] = load_entry_point(value)
        except Exception as error:
            raise UsageError(f'The plugin "{name}" ({value}) failed to load: {_with_place(error)}') from error
    return Plugins(found)


def _with_place(error: Exception) -> str:
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    place = f", at {frames[0].filename}:{frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


class Plugins:
    def __init__(self, plugins: Mapping[str, object]) -> None:
        self.names = list(plugins)
        self.identities = [f"{name} {getattr(plugin, '__file__', '')}" for name, plugin in plugins.items()]
        self._manager = pluggy.PluginManager("crossrig")
        self._manager.add_hookspecs(hooks)
        for name, plugin in {"crossrig": builtin, **plugins}.items():
            self._check_names(name, plugin)
            try:
                self._manager.register(plugin, name)
                self._manager.check_pending()
            except pluggy.PluginValidationError as error:
                raise UsageError(f'The plugin "{name}" does not fit the hooks: {error}') from None

    @cached_property
    def targets(self) -> dict[str, Target]:
        return self._by_name("crossrig_targets", "target")

    @cached_property
    def task_types(self) -> dict[str, TaskType]:
        return self._by_name("crossrig_task_types", "task type")

    @cached_property
    def sections(self) -> dict[str, Section]:
        return self._by_name("crossrig_registry_sections", "registry section")

    @cached_property
    def executors(self) -> dict[str, ExecutorType]:
        return self._by_name("crossrig_executors", "executor")

    @cached_property
    def cache_backends(self) -> dict[str, CacheBackend]:
        return self._by_name("crossrig_cache_backends", "cache back end")

    @cached_property
    def commands(self) -> dict[str, Command]:
        return self._by_name("crossrig_commands", "command")

    def enabled_targets(self, names: Collection[str] | None) -> dict[str, Target]:
        return {name: target for name, target in self.targets.items() if names is None or name in names}

    def tasks(self, context: PlanContext) -> Iterator[Task]:
        return self._gather("crossrig_tasks", context=context)

    def recipe_folders(self) -> list[Path]:
        return list(self._gather("crossrig_environments"))

    def listeners(self) -> list[Callable[[Event], None]]:
        hook = self._manager.hook.crossrig_event
        return [lambda event: hook(event=event)] if hook.get_hookimpls() else []

    def _check_names(self, name: str, plugin: object) -> None:
        """pluggy passes over a function with no mark, and suggests nothing for a misspelt one."""
        known = [hook for hook in vars(hooks) if hook.startswith("crossrig_")]
        for hook in dir(plugin):
            if hook.startswith("crossrig_") and callable(getattr(plugin, hook)):
                marked = self._manager.parse_hookimpl_opts(plugin, hook)
                if marked is None and hook in known:
                    raise UsageError(f'The plugin "{name}" lacks @hookimpl above {hook}.')
                if marked and not (hook in known or marked.get("optionalhook") or marked.get("specname")):
                    raise UsageError(f'The plugin "{name}" has {hook}, which is no hook.{suggest(hook, known)}')

    def _gather(self, hook: str, **arguments: object) -> Iterator[Any]:
        # pluggy calls the last registered first.
        for offered in reversed(getattr(self._manager.hook, hook)(**arguments)):
            if not isinstance(offered, Iterable):
                raise UsageError(f"A plugin's {hook} must yield, or return a list. It returned {offered!r}.")
            yield from offered

    def _by_name(self, hook: str, noun: str) -> dict[str, Any]:
        found = {}
        for item in self._gather(hook):
            if item.name in found:
                raise UsageError(f'Two plugins provide the {noun} "{item.name}". Uninstall one of them.')
            found[item.name] = item
        return found
