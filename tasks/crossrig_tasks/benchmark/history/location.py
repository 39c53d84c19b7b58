"""Finding the history that a command should use: `--history`, or else the workspace's."""

import argparse
import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING

from crossrig.api import REGISTRY, Plugins, UsageError, Workspace, make_ignored_folder, read_sections, root_above
from crossrig_tasks.benchmark.history.settings import HistorySettings

if TYPE_CHECKING:
    from crossrig_tasks.benchmark.history.store import HistoryStore

_EXTRA = ("obstore", "scipy")


def add_history(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--history", metavar="PLACE", help="a folder, or s3://, gs:// or az:// (default: the registry's)"
    )


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, _EXTRA)):
        raise UsageError('A history needs an extra: pip install "crossrig[history]"')


class HistoryLocation:
    def __init__(self, plugins: Plugins, location: str | None) -> None:
        here = Path.cwd()
        self._plugins = plugins
        self._given = bool(location)
        self._inside = bool(root := root_above(here))
        self.root = root or here
        self.settings: HistorySettings = HistorySettings()
        if self._inside:
            self.settings = read_sections(self.root, plugins)["history"]
        self.location = location or self.settings.store
        if self.location and "://" not in self.location:
            self.location = str((here if location else self.root) / os.path.expanduser(self.location))

    @property
    def unstarted(self) -> bool:
        """Whether it is the registry's folder, and nothing has been published yet."""
        return not self._given and "://" not in (self.location or "://") and not os.path.exists(self.location or "")

    def workspace(self) -> Workspace | None:
        return Workspace(self.root, self._plugins) if self._inside else None

    def store(self, *, create: bool = False) -> "HistoryStore":
        if not self.location:
            raise UsageError(
                f'Say where the history is: with --history, or as "history: {{store: ...}}" in {REGISTRY}.'
            )
        require_extra()
        from crossrig_tasks.benchmark.history.store import HistoryStore

        folder = Path(self.location).resolve()
        if create and "://" not in self.location and not folder.exists() and folder.is_relative_to(self.root):
            make_ignored_folder(folder)  # Or publishing would make the tree dirty.
        return HistoryStore(self.location, create=create)
