"""Show what this machine can run, and check the workspace if there is one.

example:
  crossrig doctor
"""

import argparse
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from crossrig import machine
from crossrig.cache.action_cache import ActionCache
from crossrig.cache.pruning import size_limit, usage
from crossrig.config.root import find_root
from crossrig.engine.tools import FILE, is_installed
from crossrig.environments.venvs import Venvs, venv_environment
from crossrig.graph.workspace import Workspace
from crossrig.model.device import Absent, DeviceEntry
from crossrig.model.errors import CrossrigError, UsageError
from crossrig.model.planning import Target
from crossrig.model.units import format_count, format_size
from crossrig.plugins.loading import Plugins
from crossrig.report.terminal.style import Style, align_columns

Rows = Iterator[tuple[str, ...]]
_STATES = ("runs on hardware", "runs emulated", "only compiles")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    _show("Machine", _machine(plugins))
    executors = {name: executor.probe() for name, executor in plugins.executors.items()}
    _show("Executors", _executors(executors))
    has_images = any(plugins.executors[name].automatic and isinstance(found, str) for name, found in executors.items())
    try:
        root = find_root(Path.cwd())
    except UsageError as absent:
        entries = {name: target.devices.entries({}) for name, target in plugins.targets.items() if target.devices}
        _show("Targets", _targets(plugins.targets, entries, Path.cwd(), has_images))
        print(absent)
        return 0
    workspace = Workspace(root, plugins)
    _show("Targets", _targets(workspace.targets, workspace.plan.devices, root, has_images))
    _show("Environments", _environments(workspace))
    plan = workspace.plan
    tasks, packages = format_count(len(plan.tasks), "task"), format_count(len(plan.packages), "package")
    print(f"The workspace at {root} is valid: {tasks}, {packages}.")
    return 0


def _show(title: str, rows: Rows) -> None:
    if lines := align_columns(list(rows)):
        print(Style(sys.stdout)("bold", title), *(f"  {line}" for line in lines), "", sep="\n", flush=True)


def _machine(plugins: Plugins) -> Rows:
    folder = machine.cache_folder()
    size = usage(ActionCache(folder)).size
    yield "platform", f"{machine.platform()}, {format_count(machine.usable_cpus(), 'CPU')}"
    yield "python", sys.version.split()[0]
    yield ("git", shutil.which("git") or "not found: results name no commit, and tracked files are not protected")
    free = format_size(shutil.disk_usage(folder).free)
    yield "cache", f"{folder}: {format_size(size)} of {format_size(size_limit())}, {free} free on its disk"
    yield "plugins", ", ".join(plugins.names)


def _executors(probed: Mapping[str, str | Absent]) -> Rows:
    for name, found in probed.items():
        yield (name, "absent", found.reason) if isinstance(found, Absent) else (name, "ready", found)


def _targets(
    targets: Mapping[str, Target], entries: Mapping[str, Sequence[DeviceEntry]], root: Path, has_images: bool
) -> Rows:
    for name, target in targets.items():
        listed: Sequence[DeviceEntry | None] = [one for one in entries.get(name, ()) if not one.manual] or [None]
        found = [_device(target, entry, root, has_images) for entry in listed]
        best = min((state for state, _ in found), key=_STATES.index)
        notes = [note for _, note in found]
        missing = [tool for tool in target.packages if not is_installed(tool)]
        # An image has all but the programs that reach a device from this machine.
        missing = [tool for tool in missing if not has_images or any(f'"{tool}"' in note for note in notes)]
        notes += [f"to install what is missing: {target.remedy(missing)}"] if missing else []
        manual = ", ".join(entry.name for entry in entries.get(name, ()) if entry.manual)
        notes += [f"with --device: {manual}"] if manual else []
        yield from [(name, best, notes[0]), *(("", "", note) for note in notes[1:])]


def _device(target: Target, entry: DeviceEntry | None, root: Path, has_images: bool) -> tuple[str, str]:
    hardware, emulated, compiles = _STATES
    prefix = f"{entry.name}: " if entry else ""
    try:
        found = target.find(entry, root)
    except CrossrigError as error:
        return compiles, f"{prefix}unusable: {error}"
    if isinstance(found, Absent):
        return compiles, prefix + found.reason
    for tool in found.tools if found.on_host or not has_images else ():
        if not is_installed(tool):
            return compiles, f'{prefix}needs "{tool.removeprefix(FILE)}"'
    return emulated if found.emulated else hardware, prefix + found.description


def _environments(workspace: Workspace) -> Rows:
    venvs, pins = Venvs(machine.cache_folder()), workspace.pins
    for name in sorted({task.image for task in workspace.plan.tasks.values() if task.image}):
        if name in workspace.recipes.folders:
            recipe = workspace.recipes.get(name)
            pin = "pinned" if pins.repositories(recipe) else "not published"
            venv = "its venv is built" if venvs.ready(venv_environment(recipe)) else "no venv yet"
            yield name, "changed since its pin" if pins.outdated(recipe) else pin, venv
