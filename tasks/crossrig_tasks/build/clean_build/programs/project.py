"""What a build system supplies to a clean build."""

from __future__ import annotations

import argparse
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crossrig_tasks.program_api.launch.launcher import launching
from crossrig_tasks.program_api.subprocesses import without_test_protocol
from crossrig_tasks.program_api.transport.route import given_route


class Project(ABC):
    logs: tuple[str, ...] = ()
    """How the names in the tree start that its tool may write at any time."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.root = Path(os.environ["CROSSRIG_ROOT"])
        self.tree = Path(os.environ["CROSSRIG_SCRATCH"], "build")
        self.outputs: Path = arguments.outputs.absolute()
        self.prefix = self.outputs / "install"
        self.top = self.tree
        """The folder of the tree that the outputs stand for."""
        self.flags: str = arguments.flags
        """What is added to each compiler command, as shell words."""
        self.variables = without_test_protocol()
        """For its commands."""

    @contextmanager
    def running_built_programs(self) -> Iterator[dict[str, str]]:
        """The variables with which a build can run, on this machine, a generator or a check that it has built."""
        if given_route().remote:
            yield self.variables
            return
        with launching(wrapped=False) as launcher:
            yield self.variables | launcher.variables

    def add_sources(self, inputs: Collection[str], changed: Collection[str]) -> None:  # noqa: B027
        """Put in the tree those of the inputs that it needs. `changed` have been edited since the last build."""

    def original(self, path: str) -> str:
        """The file that one in the tree is a copy of, or else that path."""
        return path

    def generators(self, passed: Sequence[str]) -> list[str] | None:
        """The targets that may read what they do not declare, but for objects. None if that may be any target.

        After an edit that they have not read, nothing but the stale objects has to be removed from the tree.
        """
        return None

    def editor_arguments(self, words: Sequence[str], folder: str, source: str) -> tuple[str, list[str]]:
        """A compiler command's folder and words, as an editor should be told them."""
        return folder, list(words)

    @abstractmethod
    def cpu_uses(self) -> Iterator[str]:
        """How it has depended on this machine's CPU, other than through the compilers' wrappers."""

    @abstractmethod
    def configure(self) -> None:
        """Ends the program if it fails."""

    @abstractmethod
    def build(self, passed: Sequence[str], targets: Sequence[str]) -> int:
        """With no `targets`, the task's own. Returns the tool's exit status."""

    @abstractmethod
    def is_product(self, path: Path) -> bool:
        """Whether a file that the build has made belongs among the outputs."""

    @abstractmethod
    def install(self, staging: str) -> None:
        """`staging` is for DESTDIR."""

    @abstractmethod
    def test(self, passed: Sequence[str]) -> int:
        """Writes the JUnit report, and returns the tool's exit status."""
