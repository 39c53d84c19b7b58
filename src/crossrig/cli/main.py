"""The entry point: load the plugins, parse the command line, run one command, and report an expected failure."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig.config.root import root_above
from crossrig.files.background_check import BackgroundCheck
from crossrig.model.errors import INTERRUPTED, Cancelled, CrossrigError
from crossrig.plugins.commands import run_command
from crossrig.plugins.loading import load_plugins


def main(argv: Sequence[str] | None = None, check: BackgroundCheck | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            plugins = load_plugins(root_above(Path.cwd()))
            if "_ARGCOMPLETE" in os.environ:
                from crossrig.cli.completion import complete

                complete(plugins)
            status = run_command(plugins, sys.argv[1:] if argv is None else argv, background_check=check)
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
