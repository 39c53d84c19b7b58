"""The `crossrig` command. `crossrig.cli.main.main` is the same, for a program that goes on afterwards."""

import atexit
import gc
import os
import sys


def command() -> None:
    # A run makes many objects that live to its end and hardly any cycles, so collecting is a tenth of a cached run.
    gc.set_threshold(200_000, 50, 50)
    try:
        from crossrig.files.background_check import start_background_check

        check = start_background_check() if sys.argv[1:2] == ["run"] else None
        from crossrig.cli.main import run_command_line

        status, only_built_in_plugins = run_command_line(sys.argv[1:], check)
        if check:
            check.close()
    except KeyboardInterrupt:
        sys.exit(130)
    if not only_built_in_plugins:
        sys.exit(status)  # Their open files are written out only as Python frees them.
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)  # Freeing the objects one by one is another tenth.


if __name__ == "__main__":
    command()
