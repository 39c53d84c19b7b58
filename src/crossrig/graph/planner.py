"""Making a plan from the configuration and the plugins."""

import sys
from collections.abc import Iterator
from pathlib import Path

from crossrig.config.origin import Origin
from crossrig.config.package import read_package
from crossrig.config.registry import REGISTRY, Settings, read_registry
from crossrig.environments.recipes import Recipes
from crossrig.errors import suggest
from crossrig.files.globs import join, parse_globs
from crossrig.files.ignore import Ignore
from crossrig.files.index import FileIndex
from crossrig.files.sources import PACKAGE_FILE, find_packages
from crossrig.graph.checks import check_dependents, check_images, check_paths
from crossrig.graph.context import PlanContext
from crossrig.graph.instances import instances
from crossrig.graph.linking import link
from crossrig.graph.plan import Plan
from crossrig.graph.task import Task
from crossrig.plugins.loading import Plugins
from crossrig.plugins.records import Target


def make_plan(root: Path, plugins: Plugins, recipes: Recipes, index: FileIndex, ignore: Ignore) -> Plan:
    registry = index.see(REGISTRY)
    settings, sections = read_registry(root, plugins.sections)
    context = PlanContext(root, sections, _enabled_targets(root, settings, plugins), index)
    context.consulted[REGISTRY] = registry[1] if registry else None
    try:
        skipped = parse_globs("", settings.ignore)
    except ValueError as problem:
        raise Origin().at("ignore").error(root, f"a pattern under ignore {problem}.") from None
    packages = find_packages(index, ignore, skipped)

    tasks = link(root, [*plugins.tasks(context), *_declared_tasks(packages, plugins, context)])
    check_paths(root, tasks, packages)
    check_images(root, tasks, recipes)
    check_dependents(root, tasks, [name for name, type_ in plugins.task_types.items() if type_.coordinator])
    for file in _loaded_code():
        context.consult(file)
    return Plan(settings, tuple(packages), tasks, context.consulted)


def _enabled_targets(root: Path, settings: Settings, plugins: Plugins) -> dict[str, Target]:
    for at, name in enumerate(settings.targets or ()):
        if name not in plugins.targets:
            message = f'no installed plugin provides the target "{name}".{suggest(name, plugins.targets)}'
            raise Origin().at("targets", at).error(root, message)
    return plugins.enabled_targets(settings.targets)


def _declared_tasks(packages: list[str], plugins: Plugins, context: PlanContext) -> Iterator[Task]:
    for package in packages:
        file = join(package, PACKAGE_FILE)
        context.consult(file)
        for declaration in read_package(context.root, package, file, plugins.task_types):
            yield from instances(declaration, plugins.task_types, context)


def _loaded_code() -> list[str]:
    """Every Python file outside the standard library that may have had a hand in the plan."""
    files = {
        getattr(module, "__file__", None) or ""
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in sys.stdlib_module_names and name != "__main__"
    }
    return sorted(file for file in files if file.endswith(".py"))
