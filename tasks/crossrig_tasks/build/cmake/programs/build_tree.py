"""A CMake build tree that is kept between runs, and what is known about it."""

from __future__ import annotations

import os
from pathlib import Path

from crossrig_tasks.build.cmake.programs.build_tools import Make, Ninja
from crossrig_tasks.build.cmake.programs.tree_files import Stamps, remove_folder, stamps_beneath
from crossrig_tasks.build.cmake.programs.tree_state import TreeState

_RECORDS = (".git", ".cmake", *Ninja.LOGS, "install_manifest.txt")
"""The build tool's, CMake's and git's own, which only they write."""


class BuildTree:
    def __init__(self, folder: Path, config: str | None) -> None:
        self.root = os.environ["CROSSRIG_ROOT"]
        self.folder = folder
        self.chosen_config = config
        self.state = TreeState([])
        self._state_file = folder.with_name("state.pickle")
        self._unsettled = folder.with_name("unsettled")

    @property
    def config(self) -> str | None:
        """The configuration that was built. Without it, CTest and `cmake --install` would each assume another."""
        return self.chosen_config or self.state.default_config

    @property
    def config_arguments(self) -> list[str]:
        return ["--config", self.config] if self.config else []

    @property
    def tool(self) -> Ninja | Make:
        state = self.state
        if "Ninja" not in state.generator:
            return Make(self.folder)
        return Ninja(self.folder, state.make_program, self.config if state.default_config else None)

    def beside(self, name: str) -> BuildTree:
        """Another tree of the same project."""
        return BuildTree(self.folder.with_name(name) / self.folder.name, self.chosen_config)

    def load(self) -> TreeState:
        self.state = TreeState.load(self._state_file)
        self.state.settled &= not self._unsettled.exists()
        return self.state

    def save(self) -> None:
        self.state.save(self._state_file)
        self._unsettled.unlink(missing_ok=True)

    def unsettle(self) -> None:
        """Say that the tree is being changed, which is quicker than saving the whole state."""
        self.state.settled = False
        self._unsettled.touch()

    def files(self) -> Stamps:
        return stamps_beneath(self.folder, but=_RECORDS)

    def discard(self) -> None:
        self._state_file.unlink(missing_ok=True)
        remove_folder(self.folder)
