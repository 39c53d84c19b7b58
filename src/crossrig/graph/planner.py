"""Making a plan from the configuration and the plugins."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from crossrig.config.registry import Settings, read_registry
from crossrig.config.root import PACKAGE_FILE, REGISTRY
from crossrig.config.tasks_file import read_package
from crossrig.config.templates import Template
from crossrig.files.globs import join_path, parse_globs
from crossrig.files.index import FileIndex
from crossrig.graph.checks import check_dependents, check_images, check_paths
from crossrig.graph.context import RecordingContext
from crossrig.graph.dependencies import resolve_dependencies
from crossrig.graph.expansion import expand_declaration
from crossrig.graph.folders import Folders
from crossrig.graph.packages import PackageLayout, find_packages
from crossrig.graph.plan import Plan
from crossrig.graph.presets import add_to_presets
from crossrig.model.environment import Recipes
from crossrig.model.errors import suggest
from crossrig.model.origin import Origin
from crossrig.model.planning import PlanContext
from crossrig.model.task import Task
from crossrig.plugins.loading import Plugins, loaded_code

MAX_TASKS = 250_000


def make_plan(
    root: Path,
    plugins: Plugins,
    recipes: Recipes,
    index: FileIndex,
    folders: Folders,
    amended: Mapping[str, Any],
    mode: str | None,
) -> Plan:
    before_reading = index.state(REGISTRY)
    registry = settings, templates, sections = read_registry(root, plugins.sections)
    sections.update(amended)
    patterns = {name: template.packages for name, template in templates.items()}
    layout = _layout(root, folders, settings, patterns)
    _check_targets(root, settings, plugins)
    context = RecordingContext(root, plugins, index, registry, folders, layout.packages, mode)
    context.consulted[REGISTRY] = before_reading[1] if before_reading else None

    plugins.validate(context)
    tasks = resolve_dependencies(root, [*plugins.tasks(context), *_declared_tasks(layout, templates, plugins, context)])
    plugins.amend_tasks(context, tasks)
    add_to_presets(root, settings.presets, tasks, context.disabled_targets)

    measured = frozenset(name for name, type_ in plugins.task_types.items() if type_.coordinator)
    check_paths(root, tasks, layout.packages)
    check_images(root, tasks, recipes)
    check_dependents(root, tasks, measured)

    devices = {name: tuple(one.devices.entries(sections)) for name, one in context.targets.items() if one.devices}
    for file in loaded_code():
        context.consult(file)
    return Plan(settings, patterns, layout, tasks, context.consulted, devices, measured, context.searched)


def _layout(root: Path, folders: Folders, settings: Settings, patterns: Mapping[str, tuple[str, ...]]) -> PackageLayout:
    lists = {("templates", name, "packages"): texts for name, texts in patterns.items()}
    for keys, texts in [(("ignore",), settings.ignore), *lists.items()]:
        try:
            parse_globs("", texts)
        except ValueError as problem:
            raise Origin(REGISTRY, keys).error(root, f"a pattern under {keys[-1]} {problem}.") from None
    layout = find_packages(dict(folders.walk(settings.ignore)), patterns)
    for name, at in layout.unmatched:
        message = f'the pattern "{patterns[name][at]}" of the template "{name}" matches no package.'
        raise Origin().at("templates", name, "packages", at).error(root, message)
    for name, packages in layout.templated.items():
        if not packages:
            raise Origin().at("templates", name, "packages").error(root, f'the template "{name}" matches no package.')
    return layout


def _check_targets(root: Path, settings: Settings, plugins: Plugins) -> None:
    for at, name in enumerate(settings.targets or ()):
        if name not in plugins.targets:
            message = f'no installed plugin provides the target "{name}".{suggest(name, plugins.targets)}'
            raise Origin().at("targets", at).error(root, message)


def _declared_tasks(
    layout: PackageLayout, templates: Mapping[str, Template], plugins: Plugins, context: PlanContext
) -> Iterator[Task]:
    members = {name: frozenset(layout.templated[name]) for name in templates}
    declarations, count = [], 0
    for package in layout.packages:
        file = join_path(package, PACKAGE_FILE)
        applied = [(name, template.tasks) for name, template in templates.items() if package in members[name]]
        own = file if context.consult(file) or not applied else None
        for declaration in read_package(context.root, package, own, applied, plugins.task_types):
            declarations.append(declaration)
            count += declaration.spec.shards * (len(declaration.spec.targets) or 1)
            if count > MAX_TASKS:
                problem = f"shards, variants and targets take the workspace past the limit of {MAX_TASKS:,} tasks."
                raise declaration.origin.error(context.root, problem)
    for declaration in declarations:
        yield from expand_declaration(declaration, plugins.task_types, context)
