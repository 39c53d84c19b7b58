"""Parsing a command line, and calling the command that it names."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from crossrig.model.errors import UsageError, suggest
from crossrig.plugins.loading import Plugins


def run_command(plugins: Plugins, argv: Sequence[str], **defaults: object) -> int:
    """Do what `crossrig ARGV...` does, and return its exit status. Expected failures are raised."""
    if not argv or argv[0].startswith("-"):
        overview = _overview_parser(plugins)
        overview.parse_args(argv)
        overview.print_help(sys.stderr)
        return UsageError.exit_status
    name, *words = argv
    if name not in plugins.commands:
        raise UsageError(f'There is no command "{name}".{suggest(name, plugins.commands)}')
    split = words.index("--") if "--" in words else len(words)
    given = {word.partition("=")[0] for word in words[:split]} if name == "run" else set()
    if claimer := next((command for command in plugins.commands.values() if given.intersection(command.claims)), None):
        return run_command(plugins, [claimer.name, *words], **defaults)
    parser, module = command_parser(plugins, name)
    arguments = parser.parse_intermixed_args(words[:split], argparse.Namespace(**defaults))
    if words[split + 1 :]:
        if parser.get_default("passed") is None:
            parser.error('this command takes nothing after "--"')
        arguments.passed = words[split + 1 :]
    return int(module.main(arguments, plugins))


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


def _overview_parser(plugins: Plugins) -> argparse.ArgumentParser:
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
