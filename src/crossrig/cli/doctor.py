"""Show what this machine can run, and check the workspace if there is one.

example:
  crossrig doctor
"""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from crossrig import machine
from crossrig.cache.pruning import size_limit, usage
from crossrig.cache.store import Store
from crossrig.environments.venvs import Venvs, venv_environment
from crossrig.errors import UsageError
from crossrig.plugins.loading import Plugins
from crossrig.plugins.records import Absent
from crossrig.terminal.style import Style, columns
from crossrig.units import count, format_size
from crossrig.workspace import Workspace, find_root

Rows = Iterator[tuple[str, ...]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    _show("Machine", _machine(plugins))
    _show("Executors", _executors(plugins))
    _show("Targets", _targets(plugins))
    try:
        root = find_root(Path.cwd())
    except UsageError as absent:
        print(absent)
        return 0
    workspace = Workspace(root, plugins)
    _show("Environments", _environments(workspace))
    plan = workspace.plan
    print(
        f"The workspace at {root} is valid: {count(len(plan.tasks), 'task')}, {count(len(plan.packages), 'package')}."
    )
    return 0


def _show(title: str, rows: Rows) -> None:
    if lines := columns(list(rows)):
        print(Style(sys.stdout)("bold", title), *(f"  {line}" for line in lines), "", sep="\n", flush=True)


def _machine(plugins: Plugins) -> Rows:
    folder = machine.cache_folder()
    size = usage(Store(folder)).size
    yield "platform", f"{machine.platform()}, {count(machine.usable_cpus(), 'CPU')}"
    yield "python", sys.version.split()[0]
    yield ("git", shutil.which("git") or "not found: results name no commit, and tracked files are not protected")
    free = format_size(shutil.disk_usage(folder).free)
    yield "cache", f"{folder}: {format_size(size)} of {format_size(size_limit())}, {free} free on its disk"
    yield "plugins", ", ".join(plugins.names)


def _executors(plugins: Plugins) -> Rows:
    for name, executor in plugins.executors.items():
        found = executor.probe()
        yield (name, "absent", found.reason) if isinstance(found, Absent) else (name, "ready", found)


def _targets(plugins: Plugins) -> Rows:
    for name, target in plugins.targets.items():
        found = target.probe()
        if isinstance(found, Absent):
            yield name, "only compiles", found.reason
        else:
            yield name, "runs emulated" if found.emulated else "runs on hardware", found.description


def _environments(workspace: Workspace) -> Rows:
    venvs, pins = Venvs(machine.cache_folder()), workspace.pins
    for name in sorted({task.image for task in workspace.plan.tasks.values() if task.image}):
        if name in workspace.recipes.folders:
            recipe = workspace.recipes.get(name)
            pin = "pinned" if pins.repositories(recipe) else "not published"
            venv = "its venv is built" if venvs.ready(venv_environment(recipe)) else "no venv yet"
            yield name, "changed since its pin" if pins.outdated(recipe) else pin, venv
