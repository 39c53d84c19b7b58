"""The entry point: load the plugins, parse the command line, run one command, and report an expected failure."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig.cli.parsers import command_parser, overview_parser
from crossrig.errors import Cancelled, CrossrigError, UsageError, suggest
from crossrig.files.lookahead import Lookahead
from crossrig.plugins.loading import Plugins, load_plugins
from crossrig.root import root_above

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None, ahead: Lookahead | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            status = _dispatch(
                list(sys.argv[1:] if argv is None else argv), load_plugins(root_above(Path.cwd())), ahead
            )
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
    if "_ARGCOMPLETE" in os.environ:
        from crossrig.cli.completion import complete

        complete(plugins)
    if not argv or argv[0].startswith("-"):
        overview = overview_parser(plugins)
        overview.parse_args(argv)
        overview.print_help(sys.stderr)
        return UsageError.exit_status
    name, *words = argv
    if name not in plugins.commands:
        raise UsageError(f'There is no command "{name}".{suggest(name, plugins.commands)}')
    split = words.index("--") if "--" in words else len(words)
    given = {word.partition("=")[0] for word in words[:split]} if name == "run" else set()
    if claimer := next((command for command in plugins.commands.values() if given.intersection(command.claims)), None):
        return _dispatch([claimer.name, *words], plugins, None)
    parser, module = command_parser(plugins, name)
    arguments = parser.parse_intermixed_args(words[:split], argparse.Namespace(ahead=ahead))
    if words[split + 1 :]:
        if parser.get_default("passed") is None:
            parser.error('this command takes nothing after "--"')
        arguments.passed = words[split + 1 :]
    return int(module.main(arguments, plugins))
