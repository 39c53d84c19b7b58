"""The parsers of the command line: one that lists the commands, and one for each."""

import argparse
import importlib
from types import ModuleType
from typing import Any

from crossrig.plugins.loading import Plugins


def command_parser(plugins: Plugins, name: str) -> tuple[argparse.ArgumentParser, ModuleType]:
    module = importlib.import_module(plugins.commands[name].module)
    claiming = [command for command in plugins.commands.values() if command.claims and name == "run"]
    parser = argparse.ArgumentParser(
        f"crossrig {name}",
        description=module.__doc__,
        epilog="\n".join(f"With {' or '.join(one.claims)}, this is `crossrig {one.name}`." for one in claiming),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    return parser, module


def overview_parser(plugins: Plugins) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "crossrig",
        description="Runs the build, test, artifact, benchmark and training tasks of a monorepo.",
        epilog="`crossrig COMMAND --help` describes a command, with examples. To start: crossrig init",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in plugins.commands.values():
        commands.add_parser(command.name, help=command.help)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"crossrig {version('crossrig')}")
        parser.exit()
