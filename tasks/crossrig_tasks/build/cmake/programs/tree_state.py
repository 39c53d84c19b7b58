"""What one build leaves for the next to know about its tree. Paths are absolute."""

from __future__ import annotations

import pickle
from pathlib import Path

from crossrig_tasks.build.cmake.programs.build_tools import Steps
from crossrig_tasks.build.cmake.programs.compilations import Compilations
from crossrig_tasks.build.cmake.programs.kept_objects import KeptObjects
from crossrig_tasks.build.cmake.programs.tree_files import InputStamps, Stamps


class TreeState:
    def __init__(self, settings: list[str]) -> None:
        self.settings = settings
        """With other settings, nothing in the tree is kept."""
        self.build_arguments: list[str] = []
        self.inputs: InputStamps = {}
        self.files: Stamps = {}
        """The tree's own, when the build tool last ended."""
        self.settled = False
        """False while the tree is being changed, and so after a kill."""
        self.changed_for_tests = False
        """A test builds with the outputs in place, where a glob may have found them."""
        self.generator = ""
        self.make_program = ""
        self.default_config: str | None = None
        self.steps = Steps({}, {}, [], [])
        self.compilations = Compilations()
        self.read_by_configure: set[str] = set()
        self.read_by_generators: set[str] | None = None
        self.git_queries: list[str] = []
        self.git_state = ""
        self.cpu_uses: list[str] = []
        """How configuring has depended on this machine's CPU. Known only for a portable task."""
        self.kept: KeptObjects | None = None
        """Until the files that they were made from are back."""

    def altered(self, files: Stamps) -> set[str]:
        """The files that something else has changed or removed, such as a test or a build by hand."""
        return {path for path, stamp in self.files.items() if files.get(path) != stamp} if self.settled else set()

    def strays(self, files: Stamps) -> set[str]:
        """The files that something else has added."""
        return files.keys() - self.files.keys() if self.settled else set()

    def save(self, path: Path) -> None:
        """Pickled, which stores a header's path once, however many objects have read it."""
        path.write_bytes(pickle.dumps(self))

    @classmethod
    def load(cls, path: Path) -> TreeState:
        """One that a kill has cut short cannot be read, and so the next build starts a new tree."""
        try:
            state: TreeState = pickle.loads(path.read_bytes())
        except Exception:  # A damaged pickle can raise anything.
            return cls([])
        return state if isinstance(state, cls) else cls([])
