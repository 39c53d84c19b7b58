"""The `crossrig` command. `crossrig.cli.main.main` is the same, for a program that goes on afterwards."""

import atexit
import gc
import os
import sys

from crossrig.files.background_check import start_background_check


def command() -> None:
    # A run makes many objects that live to its end and hardly any cycles, so collecting is a tenth of a cached run.
    gc.set_threshold(200_000, 50, 50)
    check = start_background_check() if sys.argv[1:2] == ["run"] else None
    from crossrig.cli.main import main

    status = main(check=check)
    if check:
        check.close()
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)  # Freeing them one by one is another tenth.


if __name__ == "__main__":
    command()
