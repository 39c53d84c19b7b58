"""Finding plugins, and collecting what they offer."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pluggy

from crossrig.model.errors import UsageError, suggest
from crossrig.model.events import Listener, Outcome
from crossrig.model.extensions import CacheBackend, Command, ExecutorType, Section, TaskType
from crossrig.model.planning import PlanContext, Target
from crossrig.model.task import Task
from crossrig.plugins import hooks
from crossrig.plugins.entry_points import EntryPoint, find_entry_points
from crossrig.plugins.workspace_plugins import workspace_plugins

_CORE = EntryPoint("crossrig.builtin", built_in=True)


class Plugins:
    """The plugins that a command has loaded."""

    def __init__(self, plugins: Mapping[str, object], built_in: Collection[str] = ()) -> None:
        self.names = list(plugins)
        self.identities = [f"{name} {getattr(plugin, '__file__', '')}" for name, plugin in plugins.items()]
        self.all_built_in = plugins.keys() <= set(built_in)
        self._collected: dict[str, dict[str, Any]] = {}
        self._manager = pluggy.PluginManager("crossrig")
        self._manager.add_hookspecs(hooks)
        everything = {"crossrig": _CORE.load(), **plugins}
        self._built_in = {"crossrig", *built_in}
        try:
            for name, plugin in everything.items():
                self._manager.register(plugin, name)
            for module in self._call("crossrig_hook_specs"):
                self._manager.add_hookspecs(module)
            for name, plugin in everything.items():
                self._check_hook_names(name, plugin)
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            name = next(name for name, plugin in everything.items() if plugin is error.plugin)
            raise UsageError(f'The plugin "{name}" does not fit the hooks: {error}') from None

    def collect(self, hook: str, noun: str) -> Mapping[str, Any]:
        """What all plugins return for a hook, by each item's `name`. `noun` says what those are, for errors.

        A plugin's item replaces crossrig's own of the same name, so a new built-in never breaks a plugin.
        """
        if hook not in self._collected:
            items = list(self._call(hook, plugins=self))
            replaceable = self._replaceable(hook)
            ours, theirs = ([item for item in items if (item in replaceable) == side] for side in (True, False))
            self._collected[hook] = _by_name(ours, noun) | _by_name(theirs, noun)
        return self._collected[hook]

    @property
    def targets(self) -> Mapping[str, Target]:
        """By name, whether or not the workspace enables them."""
        return self.collect("crossrig_targets", "target")

    @property
    def task_types(self) -> Mapping[str, TaskType]:
        return self.collect("crossrig_task_types", "task type")

    @property
    def sections(self) -> Mapping[str, Section]:
        return self.collect("crossrig_registry_sections", "registry section")

    @property
    def executors(self) -> Mapping[str, ExecutorType]:
        return self.collect("crossrig_executors", "executor")

    @property
    def cache_backends(self) -> Mapping[str, CacheBackend]:
        return self.collect("crossrig_cache_backends", "cache back end")

    @property
    def commands(self) -> Mapping[str, Command]:
        return self.collect("crossrig_commands", "command")

    def enabled_targets(self, names: Collection[str] | None) -> dict[str, Target]:
        return {name: target for name, target in self.targets.items() if names is None or name in names}

    def validate(self, context: PlanContext) -> None:
        self._manager.hook.crossrig_validate(context=context)

    def tasks(self, context: PlanContext) -> Iterator[Task]:
        return self._call("crossrig_tasks", context=context)

    def amend_tasks(self, context: PlanContext, tasks: dict[str, Task]) -> None:
        """Each plugin sees what those before it have made of the tasks."""
        arguments = {"context": context, "tasks": tasks}
        for one in self._manager.hook.crossrig_amend_tasks.get_hookimpls():
            amended: Any = one.function(*(arguments[name] for name in one.argnames))
            tasks |= {task.label: task for task in amended}

    def accepting_options(self, task: Task) -> Task:
        wrapped: Task | None = self._manager.hook.crossrig_accept_options(task=task)
        return wrapped or task

    def recording_reads(self, task: Task, report: str) -> Task | None:
        wrapped: Task | None = self._manager.hook.crossrig_record_reads(task=task, report=report)
        return wrapped

    def check_outputs(self, task: Task, root: Path, outputs: Collection[str]) -> Iterator[str]:
        target = self.targets.get(task.target)
        return self._call("crossrig_check_outputs", task=task, target=target, root=root, outputs=outputs)

    def check_portable(self, task: Task, root: Path, **more: object) -> str | None:
        reason: str | None = self._manager.hook.crossrig_check_portable(task=task, root=root, **more)
        return reason

    def after_run(self, root: Path, tasks: Mapping[str, Task], outcomes: Sequence[Outcome]) -> Iterator[str]:
        return self._call("crossrig_after_run", root=root, tasks=tasks, outcomes=outcomes)

    def recipe_folders(self) -> list[Path]:
        return list(self._call("crossrig_environments"))

    def listeners(self) -> list[Listener]:
        hook = self._manager.hook.crossrig_event
        return [lambda event: hook(event=event)] if hook.get_hookimpls() else []

    def follow_runs(self) -> bool:
        """Whether a plugin that does not come with crossrig must hear of every run."""
        hooks = (self._manager.hook.crossrig_event, self._manager.hook.crossrig_after_run)
        return any(one.plugin_name not in self._built_in for hook in hooks for one in hook.get_hookimpls())

    def _check_hook_names(self, name: str, plugin: object) -> None:
        """pluggy passes over a function with no mark, and suggests nothing for a misspelt one."""
        known = [hook for hook, caller in vars(self._manager.hook).items() if caller.has_spec()]
        for hook in dir(plugin):
            if hook.startswith("crossrig_") and callable(getattr(plugin, hook)):
                marked = self._manager.parse_hookimpl_opts(plugin, hook)
                if marked is None and hook in known:
                    raise UsageError(f'The plugin "{name}" lacks @hookimpl above {hook}.')
                if marked and not (hook in known or marked.get("optionalhook") or marked.get("specname")):
                    raise UsageError(f'The plugin "{name}" has {hook}, which is no hook.{suggest(hook, known)}')

    def _replaceable(self, hook: str) -> list[Any]:
        """crossrig's own items, if another plugin has this hook and may replace them."""
        found = getattr(self._manager.hook, hook).get_hookimpls()
        ours = [one for one in found if one.plugin_name in self._built_in]
        if len(ours) == len(found):
            return []
        items = (item for one in ours for item in (one.function(self) if one.argnames else one.function()))
        # Built-in tasks rest on the built-in targets and most sections, so a second of the same name is an error.
        return [item for item in items if getattr(item, "replaceable", not isinstance(item, Target))]

    def _call(self, hook: str, **arguments: object) -> Iterator[Any]:
        """Each item that the plugins return."""
        caller = getattr(self._manager.hook, hook)
        for answer in reversed(caller(**arguments)):  # pluggy calls the last registered first.
            if not isinstance(answer, Iterable):
                raise UsageError(f"A plugin's {hook} must yield, or return a list. It returned {answer!r}.")
            yield from answer


def load_plugins(root: Path | None = None) -> Plugins:
    """The plugins that are installed, and then those of the workspace at `root`."""
    entry_points = find_entry_points("crossrig") | (workspace_plugins(root) if root else {})
    found = {}
    for name, entry_point in entry_points.items():
        try:
            found[name] = entry_point.load()
        except Exception as error:
            problem = f'The plugin "{name}" ({entry_point.value}) failed to load: {_with_place(error)}'
            raise UsageError(problem) from error
    return Plugins(found, [name for name, entry_point in entry_points.items() if entry_point.built_in])


def loaded_code() -> list[str]:
    """Every Python file outside the standard library that has been imported."""
    files = {
        getattr(module, "__file__", None) or ""
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in sys.stdlib_module_names and name != "__main__"
    }
    return sorted(file for file in files if file.endswith(".py"))


def _by_name(items: Iterable[Any], noun: str) -> dict[str, Any]:
    found = {}
    for item in items:
        if item.name in found:
            raise UsageError(f'Two plugins provide the {noun} "{item.name}". Uninstall one of them.')
        found[item.name] = item
    return found


def _with_place(error: Exception) -> str:
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    place = f", at {frames[0].filename}:{frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
