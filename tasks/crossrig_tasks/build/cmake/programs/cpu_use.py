"""What a CMake project has learnt about this machine's CPU, or has asked its compiler to."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crossrig_tasks.program_api.portability import NATIVE_FLAG, cpu_query, is_portable, native_flags_in

_WORTH_PARSING = re.compile(rb"(?i)try_run|native|host|cpuinfo|lscpu|sysctl")
_ONLY_TEXT = re.compile(r"message|if|elseif|\w*option|add_feature_info")
_CPU_QUERY = re.compile(r"HAS_\w+|PROCESSOR_(NAME|DESCRIPTION)")
_BUILD_FILES = (".ninja", "/flags.make", "/build.make", "/link.txt")


def trace_arguments() -> list[str]:
    """A check leaves nothing in the tree that tells how it was made, so CMake is asked to log each command."""
    return ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={_trace()}"] if is_portable() else []


def uses_while_configuring() -> Iterator[str]:
    if is_portable():
        with open(_trace(), "rb") as trace:
            for line in filter(_WORTH_PARSING.search, trace):
                step = json.loads(line.decode(errors="replace"), strict=False)
                if use := _use(step["cmd"].lower(), step["args"]):
                    place = step["file"].removeprefix(os.environ["CROSSRIG_ROOT"] + "/")
                    yield f"configuring it uses {use}, at {place}:{step['line']}"


def uses_in_commands(tree_files: Iterable[str]) -> Iterator[str]:
    """Those of an ExternalProject's tree too."""
    return native_flags_in((path for path in tree_files if path.endswith(_BUILD_FILES)), "its build commands")


def _use(command: str, arguments: list[str]) -> str | None:
    if command == "try_run":  # When cross-compiling, it is an emulator that answers.
        return None if os.environ.get("CROSSRIG_TRIPLE") else "try_run()"
    if command == "cmake_host_system_information":
        return next(filter(_CPU_QUERY.fullmatch, arguments[2:]), None)
    if _ONLY_TEXT.fullmatch(command):
        return None
    if command == "set" and "CACHE" in arguments:  # The rest is its help text.
        arguments = arguments[: arguments.index("CACHE")]
    text = " ".join(arguments).encode(errors="replace")
    if command in ("file", "execute_process", "exec_program") and (query := cpu_query(text)):
        return query
    return found[0].decode() if (found := NATIVE_FLAG.search(text)) else None


def _trace() -> Path:
    return Path(os.environ["TMPDIR"], "cmake-trace.json")
