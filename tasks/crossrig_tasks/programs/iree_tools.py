"""IREE's own binaries. The commands that its wheels put on PATH are Python wrappers around these."""

import importlib.util
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

DEVICE_TOOLS = ("iree-run-module", "iree-benchmark-module")
_HOMES = dict.fromkeys(["iree-compile", "iree-lld"], "compiler/_mlir_libs")


def tool(name: str) -> str:
    package = importlib.util.find_spec("iree")
    folders = package.submodule_search_locations if package else None
    paths = (Path(folder, _HOMES.get(name, "_runtime_libs"), name) for folder in folders or ())
    return next((str(path) for path in paths if path.exists()), "") or sys.exit(f"This environment has no {name}.")


def announce(command: Sequence[str]) -> None:
    print(shlex.join([os.path.basename(command[0]), *command[1:]]), file=sys.stderr, flush=True)


def require_success(command: Sequence[str], status: int) -> None:
    if status:
        number = status - 128 if 128 < status < 160 else -status  # A shell on a device says the first.
        how = f"was killed by signal {number}" if number > 0 else f"exited with status {status}"
        sys.exit(f"{os.path.basename(command[0])} {how}.")


def call(command: Sequence[str]) -> None:
    announce(command)
    require_success(command, subprocess.run(command).returncode)
