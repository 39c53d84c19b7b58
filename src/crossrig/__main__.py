"""The `crossrig` command. `crossrig.cli.main.main` is the same, for a program that goes on afterwards."""

import atexit
import gc
import os
import sys


def command() -> None:
    # A run makes many objects that live to its end and hardly any cycles, so collecting is a tenth of a cached run.
    gc.set_threshold(200_000, 50, 50)
    try:
        from crossrig.cli.fast_path import open_fast_path

        fast_path = open_fast_path() if sys.argv[1:2] == ["run"] and "_ARGCOMPLETE" not in os.environ else None
        if fast_path and fast_path.answer():
            status, only_built_in_plugins = 0, True
        else:
            from crossrig.cli.main import run_command_line

            status, only_built_in_plugins = run_command_line(sys.argv[1:], fast_path)
        if fast_path:
            fast_path.close()
    except KeyboardInterrupt:
        sys.exit(130)
    if not only_built_in_plugins:
        sys.exit(status)  # Their open files are written out only as Python frees them.
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)  # Freeing the objects one by one is another tenth.


if __name__ == "__main__":
    command()
