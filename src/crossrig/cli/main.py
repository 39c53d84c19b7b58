"""The entry point: load the plugins, parse the command line, run one command, and report an expected failure."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig.cli.fast_path import FastPath
from crossrig.config.root import root_above
from crossrig.model.errors import INTERRUPTED, Cancelled, CrossrigError
from crossrig.plugins.commands import run_command
from crossrig.plugins.loading import load_plugins
from crossrig.report.terminal.style import escape_controls, printable


def main(argv: Sequence[str] | None = None) -> int:
    return run_command_line(sys.argv[1:] if argv is None else argv)[0]


def run_command_line(argv: Sequence[str], fast_path: FastPath | None = None) -> tuple[int, bool]:
    """Returns the exit status, and whether it is known that only built-in plugins have run."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            plugins = load_plugins(root_above(Path.cwd()))
            if "_ARGCOMPLETE" in os.environ:
                from crossrig.cli.completion import complete

                complete(plugins)
            return run_command(plugins, argv, fast_path=fast_path), plugins.all_built_in
        finally:
            sys.stdout.flush()
    except (CrossrigError, OSError, KeyboardInterrupt, Cancelled) as error:
        return _report(error), False


def _report(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt | Cancelled):
        return INTERRUPTED
    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails too.
    elif isinstance(error, OSError) and error.filename:
        print(printable(f"{error.filename}: {error.strerror}."), file=sys.stderr)
    else:
        print(escape_controls(str(error)), file=sys.stderr)
    return error.exit_status if isinstance(error, CrossrigError) else 1
