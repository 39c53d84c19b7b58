"""Running Cargo on a task's package."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from crossrig_tasks.build.cargo.programs.sources import Sources
from crossrig_tasks.build.cargo.programs.target_folder import TargetFolder, is_path_package
from crossrig_tasks.build.cargo.programs.toolchain import Toolchain
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import without_test_protocol

# Test results are read from what Cargo prints, whatever the user has configured.
_PLAIN_OUTPUT = {"CARGO_TERM_COLOR": "never", "CARGO_TERM_QUIET": "false", "CARGO_TERM_VERBOSE": "false"}


class Built(NamedTuple):
    """Of the user's own packages."""

    artifacts: list[dict[str, Any]]
    warnings: list[str]


class Project:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.scratch, root = Path(os.environ["CROSSRIG_SCRATCH"]), os.environ["CROSSRIG_ROOT"]
        self.toolchain, self._target = Toolchain(arguments), TargetFolder(self.scratch)
        self.variables = without_test_protocol() | _PLAIN_OUTPUT | self.toolchain.variables
        self.variables |= dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(self._target.path))
        if "CROSSRIG_RUNNER_PYTHON" not in os.environ and "CROSSRIG_CARGO_HOME" in os.environ:
            self.variables["CARGO_HOME"] = os.environ["CROSSRIG_CARGO_HOME"]  # An image's own is read-only.
        outputs = os.path.join(os.path.abspath(arguments.outputs), "")
        self._inputs = [path for name in input_paths() if not (path := f"{root}/{name}").startswith(outputs)]
        self.sources = Sources(self.scratch, self._inputs, self.variables)
        self._is_cached = not arguments.uncached

    @contextmanager
    def opened(self, *, afresh: bool = False) -> Iterator[None]:
        self.sources.link()
        cleaning = self.variables | {"CARGO_NET_OFFLINE": "true"}
        with self._target.using(self._inputs, cleaning, afresh=afresh):
            yield

    def compile(self, action: str, words: Sequence[str]) -> Built:
        """If Cargo fails, so does this program."""
        built, place = Built([], []), self._place(words)
        for line in self.lines(action, ["--message-format=json", *words]):
            message = _message(line)
            if message.get("reason") == "compiler-artifact":
                self._target.note(message, place)
                built.artifacts.extend([message] if is_path_package(message) else [])
            elif message.get("reason") == "compiler-message":
                print(message["message"]["rendered"], end="", flush=True)
                built.warnings.extend(self._warning(message["message"]) if is_path_package(message) else ())
            elif not message:
                print(line, *self.sources.advice(line), sep="\n", flush=True)
        if self._is_cached:
            self.sources.check(built.artifacts)
        return built

    def lines(self, action: str, words: Sequence[str], variables: Mapping[str, str] | None = None) -> Iterator[str]:
        """What a command prints. Raises CalledProcessError after the last line if it has failed."""
        given = {word.partition("=")[0] for word in words} | (
            {"--profile"} if {"--release", "-r"} & {*words} else set()
        )
        ours = [flag for flag in (*self.sources.flags, *self.toolchain.flags) if flag.partition("=")[0] not in given]
        command = ["cargo", action, *ours, *words]
        print("$", shlex.join(command), flush=True)
        with subprocess.Popen(
            command, env={**self.variables, **(variables or {})}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as cargo:
            yield from (line.decode(errors="replace").removesuffix("\n") for line in cargo.stdout or ())
        if cargo.returncode:
            raise subprocess.CalledProcessError(cargo.returncode, command)

    def _place(self, words: Sequence[str]) -> list[str]:
        """The flags with which `cargo clean` finds what a command has built."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--profile")
        parser.add_argument("--release", "-r", dest="profile", action="store_const", const="release")
        parser.add_argument("--target")
        found = vars(parser.parse_known_args([*self.toolchain.flags, *words])[0])
        return [*self.sources.flags, *(f"--{name}={value}" for name, value in found.items() if value)]

    def _warning(self, diagnostic: Mapping[str, Any]) -> Iterator[str]:
        for span in [span for span in diagnostic["spans"] if span["is_primary"]][:1]:
            if diagnostic["level"] == "warning":
                path = os.path.relpath(self.sources.top / span["file_name"], self.sources.root)
                yield f"{path}:{span['line_start']}:{span['column_start']}: {diagnostic['message']}"


def _message(line: str) -> dict[str, Any]:
    """Empty for other output. A macro may print anything."""
    try:
        found: dict[str, Any] = json.loads(line) if line.startswith('{"reason":') else {}
    except ValueError:
        return {}
    return found
