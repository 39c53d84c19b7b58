"""IREE's own binaries. The commands that its wheels put on PATH are Python wrappers around these."""

from __future__ import annotations

import argparse
import importlib.util
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

DEVICE_TOOLS = ("iree-run-module", "iree-benchmark-module")
COMPILER_TOOLS = ("iree-compile", "iree-lld")
TRACY_TOOLS = ("tracy/iree-benchmark-module", "tracy/iree-tracy-capture")
_HOMES = dict.fromkeys(COMPILER_TOOLS, "compiler/_mlir_libs")


def add_tools_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tools", help="a folder of the user's own, absolute or from the root")
    parser.add_argument("--tools-name", help="what results call those")


def own_tool(name: str, folder: str | None) -> str | None:
    path = os.path.join(os.environ["CROSSRIG_ROOT"], folder, name) if folder else ""
    return path if os.access(path, os.X_OK) else None


def tool(name: str) -> str:
    """The environment's. `tracy/` before a name asks for the instrumented build."""
    package = importlib.util.find_spec("iree")
    folders = package.submodule_search_locations if package else None
    paths = (Path(folder, place_in_wheel(name)) for folder in folders or ())
    return next((str(path) for path in paths if path.exists()), "") or sys.exit(f"This environment has no {name}.")


def place_in_wheel(name: str) -> str:
    return f"_runtime_libs_{name}" if name.startswith("tracy/") else f"{_HOMES.get(name, '_runtime_libs')}/{name}"


def announce(command: Sequence[str]) -> None:
    print(shlex.join([os.path.basename(command[0]), *command[1:]]), file=sys.stderr, flush=True)


def require_success(command: Sequence[str], status: int) -> None:
    """End this program, with a message that names the command, unless its status is 0."""
    if status:
        number = status - 128 if 128 < status < 160 else -status  # A shell on a device says the first.
        how = f"was killed by signal {number}" if number > 0 else f"exited with status {status}"
        sys.exit(f"{os.path.basename(command[0])} {how}.")


def call(command: Sequence[str]) -> None:
    announce(command)
    require_success(command, subprocess.run(command).returncode)
