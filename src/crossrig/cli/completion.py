"""Print the script that makes a shell complete commands, options, labels, targets, devices and presets.

For bash, add `eval "$(crossrig completion bash)"` to ~/.bashrc.

examples:
  crossrig completion zsh > ~/.zfunc/_crossrig
  crossrig completion fish > ~/.config/fish/completions/crossrig.fish
"""

import argparse
import os
from collections.abc import Callable, Iterable
from typing import Any

import argcomplete

from crossrig.arguments.selectors import current_folder
from crossrig.graph.workspace import Workspace, open_workspace
from crossrig.model.errors import CrossrigError
from crossrig.model.labels import HOST
from crossrig.model.task import KINDS
from crossrig.plugins.commands import command_parser
from crossrig.plugins.loading import Plugins


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    print(argcomplete.shellcode(["crossrig"], shell=arguments.shell))
    return 0


def complete(plugins: Plugins) -> None:
    """Answer that script, and exit. Only the command that has been typed is imported."""
    parser = argparse.ArgumentParser("crossrig")
    commands, typed = parser.add_subparsers(), os.environ["COMP_LINE"].split()[1:2]
    for name, command in plugins.commands.items():
        parents = [command_parser(plugins, name)[0]] if [name] == typed else []
        for action in commands.add_parser(name, help=command.help, parents=parents, add_help=not parents)._actions:
            if action.dest in _CHOICES:
                action.completer = _completer(plugins, action.dest)  # type: ignore[attr-defined]
    argcomplete.autocomplete(parser, always_complete_options=False)


def _completer(plugins: Plugins, dest: str) -> Callable[..., Iterable[str]]:
    def choices(prefix: str, **_: Any) -> Iterable[str]:
        try:
            return sorted(set(_CHOICES[dest](open_workspace(plugins), prefix)))
        except CrossrigError:
            return []

    return choices


def _labels(workspace: Workspace, prefix: str) -> Iterable[str]:
    """Packages until a colon has been typed, so that a large workspace does not offer every label at once."""
    labels = workspace.plan.tasks
    if prefix.startswith(":"):
        here = f"//{current_folder(workspace.root)}"
        return (label.removeprefix(here) for label in labels if label.startswith(f"{here}:"))
    if ":" in prefix:
        return labels
    packages = {label.partition(":")[0] for label in labels if label.startswith(prefix)}
    if len(packages) == 1:
        return labels
    return ["//...", *(f"{package}:" for package in packages)]


_CHOICES: dict[str, Callable[[Workspace, str], Iterable[str]]] = {
    "patterns": _labels,
    "label": _labels,
    "kind": lambda workspace, _: KINDS,
    "target": lambda workspace, _: [HOST, *workspace.targets],
    "preset": lambda workspace, _: workspace.plan.settings.presets,
    "executor": lambda workspace, _: ["auto", *workspace.plugins.executors],
    "device": lambda workspace, _: (
        name for its in workspace.plan.devices.values() for one in its for name in one.names
    ),
}
