"""The `PlanContext` that plugins are given. It records each file that they read, so that a plan can be cached."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossrig.config.registry import Registry
from crossrig.files.globs import join_path
from crossrig.files.index import FileIndex
from crossrig.graph.folders import Folders, folders_with
from crossrig.model.content import Content
from crossrig.model.planning import PlanContext
from crossrig.plugins.loading import Plugins


class RecordingContext(PlanContext):
    def __init__(
        self,
        root: Path,
        plugins: Plugins,
        index: FileIndex,
        registry: Registry,
        folders: Folders,
        packages: Sequence[str],
        mode: str | None,
    ) -> None:
        self.root = root
        self.mode = mode
        self.sections = registry.sections
        self.targets = plugins.enabled_targets(registry.settings.targets)
        self.disabled_targets = plugins.targets.keys() - self.targets.keys()
        self.packages = packages
        self.presets = registry.settings.presets
        self.notes = {}
        self.consulted: dict[str, Content | None] = {}
        self.searched: dict[str, frozenset[str]] = {}
        self._folders = folders
        self._ignored = registry.settings.ignore
        self._plugins = plugins
        self._index = index

    def subpackages(self, folder: str) -> tuple[str, ...]:
        prefix = join_path(folder, "")
        start = bisect_right(self.packages, prefix)
        return tuple(self.packages[start : bisect_left(self.packages, prefix + "\U0010ffff")])

    def folders_with(self, suffix: str) -> frozenset[str]:
        if suffix not in self.searched:
            self.searched[suffix] = folders_with(dict(self._folders.walk(self._ignored)), suffix)
        return self.searched[suffix]

    def read(self, path: str | Path) -> bytes | None:
        return (self.root / path).read_bytes() if self.consult(path) else None

    def consult(self, path: str | Path) -> bool:
        state = self._index.state(str(path))
        self.consulted.setdefault(str(path), state[1] if state else None)
        return state is not None and (self.root / path).is_file()

    def collect(self, hook: str, noun: str) -> Mapping[str, Any]:
        return self._plugins.collect(hook, noun)
