"""Running another tool from a task's program, and passing on its exit status."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

_PROTOCOL = re.compile(
    r"XML_OUTPUT_FILE|TESTBRIDGE_TEST_ONLY|TEST_PREMATURE_EXIT_FILE|G?TEST_(TOTAL_SHARDS|SHARD_\w+)"
    r"|CROSSRIG_TEST_RECORDS"
)


def call(
    command: Sequence[str], *, variables: Mapping[str, str] | None = None, failure: str = "", unsaid: Sequence[str] = ()
) -> None:
    """Log a command and run it. If it fails, so does this program. `unsaid` are more arguments, left out of the log."""
    status = attempt(command, variables, unsaid)
    if status:
        if failure:
            print(failure, file=sys.stderr)
        sys.exit(status)


def attempt(command: Sequence[str], variables: Mapping[str, str] | None = None, unsaid: Sequence[str] = ()) -> int:
    print("$", shlex.join([os.path.basename(command[0]), *command[1:]]), flush=True)
    try:
        status = subprocess.run([*command, *unsaid], env=variables).returncode
    except FileNotFoundError:
        missing(command[0])
    return status if status >= 0 else 128 - status


def wrapped_command() -> tuple[list[str], list[str]]:
    """This program's own arguments, and the command that `command_arguments` has put after them."""
    end = sys.argv.index("--")
    own, argv = sys.argv[1:end], sys.argv[end + 1 :]
    if own and own[-1].startswith("--shell="):
        return own[:-1], ["sh", "-c", f"{own[-1].removeprefix('--shell=').strip()} {shlex.join(argv)}".strip()]
    return own, argv


def become(command: Sequence[str]) -> NoReturn:
    try:
        os.execvp(command[0], list(command))
    except FileNotFoundError:
        missing(command[0])


def without_test_protocol() -> dict[str, str]:
    """For a runner of many tests, each of which would otherwise shard itself and write the one report."""
    return {name: value for name, value in os.environ.items() if not _PROTOCOL.fullmatch(name)}


def accept_shard() -> tuple[int, int]:
    """This shard's index, and how many there are."""
    if "TEST_SHARD_STATUS_FILE" in os.environ:
        open(os.environ["TEST_SHARD_STATUS_FILE"], "w").close()
    return int(os.environ.get("TEST_SHARD_INDEX", 0)), int(os.environ.get("TEST_TOTAL_SHARDS", 1))


def missing(program: str) -> NoReturn:
    sys.exit(f'"{program}" is not on PATH here. Install it, or add it to the recipe of this task\'s image.')
