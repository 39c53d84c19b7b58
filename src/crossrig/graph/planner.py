"""Making a plan from the configuration and the plugins."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from crossrig.config.origin import Origin
from crossrig.config.package import read_package
from crossrig.config.registry import Settings, read_registry
from crossrig.config.templates import Template
from crossrig.environments.recipes import Recipes
from crossrig.errors import suggest
from crossrig.files.globs import join, parse_globs
from crossrig.files.ignore import Ignore
from crossrig.files.index import FileIndex
from crossrig.files.packages import PACKAGE_FILE, Layout, find_packages
from crossrig.graph.checks import check_dependents, check_images, check_paths
from crossrig.graph.context import PlanContext
from crossrig.graph.instances import instances
from crossrig.graph.linking import link
from crossrig.graph.plan import Plan
from crossrig.graph.presets import add_to_presets
from crossrig.graph.task import Task
from crossrig.plugins.loading import Plugins
from crossrig.plugins.records import Target
from crossrig.root import REGISTRY


def make_plan(
    root: Path, plugins: Plugins, recipes: Recipes, index: FileIndex, ignore: Ignore, amended: Mapping[str, Any]
) -> Plan:
    seen = index.see(REGISTRY)
    settings, templates, sections = read_registry(root, plugins.sections)
    sections.update(amended)
    patterns = {name: template.packages for name, template in templates.items()}
    layout = _layout(root, index, ignore, settings, patterns)
    packages, targets = layout.packages, _enabled_targets(root, settings, plugins)
    disabled = plugins.targets.keys() - targets.keys()
    context = PlanContext(root, sections, targets, disabled, packages, index, settings.presets)
    context.consulted[REGISTRY] = seen[1] if seen else None

    tasks = link(root, [*plugins.tasks(context), *_declared_tasks(layout, templates, plugins, context)])
    add_to_presets(root, settings.presets, tasks, disabled)
    check_paths(root, tasks, packages)
    check_images(root, tasks, recipes)
    check_dependents(root, tasks, [name for name, type_ in plugins.task_types.items() if type_.coordinator])
    for file in _loaded_code():
        context.consult(file)
    devices = {name: tuple(target.devices.entries(sections)) for name, target in targets.items() if target.devices}
    return Plan(settings, patterns, layout, tasks, context.consulted, devices)


def _layout(
    root: Path, index: FileIndex, ignore: Ignore, settings: Settings, patterns: Mapping[str, tuple[str, ...]]
) -> Layout:
    lists = {("templates", name, "packages"): texts for name, texts in patterns.items()}
    for keys, texts in [(("ignore",), settings.ignore), *lists.items()]:
        try:
            parse_globs("", texts)
        except ValueError as problem:
            raise Origin(REGISTRY, keys).error(root, f"a pattern under {keys[-1]} {problem}.") from None
    layout = find_packages(index, ignore, parse_globs("", settings.ignore), patterns)
    for name, at in layout.unmatched:
        message = f'the pattern "{patterns[name][at]}" of the template "{name}" matches no package.'
        raise Origin().at("templates", name, "packages", at).error(root, message)
    for name, packages in layout.templated.items():
        if not packages:
            raise Origin().at("templates", name, "packages").error(root, f'the template "{name}" matches no package.')
    return layout


def _enabled_targets(root: Path, settings: Settings, plugins: Plugins) -> dict[str, Target]:
    for at, name in enumerate(settings.targets or ()):
        if name not in plugins.targets:
            message = f'no installed plugin provides the target "{name}".{suggest(name, plugins.targets)}'
            raise Origin().at("targets", at).error(root, message)
    return plugins.enabled_targets(settings.targets)


def _declared_tasks(
    layout: Layout, templates: Mapping[str, Template], plugins: Plugins, context: PlanContext
) -> Iterator[Task]:
    members = {name: frozenset(layout.templated[name]) for name in templates}
    for package in layout.packages:
        file = join(package, PACKAGE_FILE)
        applied = [(name, template.tasks) for name, template in templates.items() if package in members[name]]
        own = file if context.consult(file) or not applied else None
        for declaration in read_package(context.root, package, own, applied, plugins.task_types):
            yield from instances(declaration, plugins.task_types, context)


def _loaded_code() -> list[str]:
    """Every Python file outside the standard library that may have had a hand in the plan."""
    files = {
        getattr(module, "__file__", None) or ""
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in sys.stdlib_module_names and name != "__main__"
    }
    return sorted(file for file in files if file.endswith(".py"))
