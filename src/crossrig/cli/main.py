"""The entry point: load the plugins, parse the command line, run one command, and report an expected failure."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

from crossrig.errors import Cancelled, CrossrigError, UsageError, suggest
from crossrig.files.lookahead import Lookahead
from crossrig.plugins.loading import Plugins, load_plugins

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None, ahead: Lookahead | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            status = _dispatch(list(sys.argv[1:] if argv is None else argv), load_plugins(), ahead)
        finally:
            sys.stdout.flush()
    except CrossrigError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    except (KeyboardInterrupt, Cancelled):
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails too.
        return 1
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        return 1
    return status


def _dispatch(argv: list[str], plugins: Plugins, ahead: Lookahead | None) -> int:
    if not argv or argv[0].startswith("-"):
        overview = _overview(plugins)
        overview.parse_args(argv)
        overview.print_help(sys.stderr)
        return UsageError.exit_status
    name, *words = argv
    if name not in plugins.commands:
        raise UsageError(f'There is no command "{name}".{suggest(name, plugins.commands)}')
    split = words.index("--") if "--" in words else len(words)
    claiming = [command for command in plugins.commands.values() if command.claims and name == "run"]
    given = {word.partition("=")[0] for word in words[:split]}
    if claimer := next((command for command in claiming if given.intersection(command.claims)), None):
        return _dispatch([claimer.name, *words], plugins, None)
    module = importlib.import_module(plugins.commands[name].module)
    parser = argparse.ArgumentParser(
        f"crossrig {name}",
        description=module.__doc__,
        epilog="\n".join(f"With {' or '.join(one.claims)}, this is `crossrig {one.name}`." for one in claiming),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    arguments = parser.parse_intermixed_args(words[:split], argparse.Namespace(ahead=ahead))
    if words[split + 1 :]:
        if parser.get_default("passed") is None:
            parser.error('this command takes nothing after "--"')
        arguments.passed = words[split + 1 :]
    return int(module.main(arguments, plugins))


def _overview(plugins: Plugins) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "crossrig",
        description="Runs the build, test, artifact, benchmark and training tasks of a monorepo.",
        epilog="`crossrig COMMAND --help` describes a command.",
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
