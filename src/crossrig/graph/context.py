"""What a plugin sees while it describes tasks."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossrig.files.index import FileIndex

if TYPE_CHECKING:
    from crossrig.plugins.records import Target


class PlanContext:
    """Plans are cached. So a plugin's tasks may depend on this context, on its own code and on the machine's
    platform, and on nothing else: not on variables, attached devices, or files that it opens for itself."""

    def __init__(
        self,
        root: Path,
        sections: Mapping[str, Any],
        targets: Mapping[str, "Target"],
        disabled_targets: Collection[str],
        packages: Sequence[str],
        index: FileIndex,
        presets: Collection[str] = (),
    ) -> None:
        self.root = root
        self.sections = sections
        """Each plugin's section of `registry.yaml`, by its name."""
        self.targets = targets
        """The targets that the workspace enables."""
        self.disabled_targets = disabled_targets
        self.packages = packages
        self.presets = presets
        self.notes: dict[str, Any] = {}
        """For a plugin to keep what it has worked out, under its own name, until this plan is made."""
        self.consulted: dict[str, str | None] = {}
        self._index = index

    def subpackages(self, folder: str) -> tuple[str, ...]:
        prefix = folder + "/" if folder else ""
        start = bisect_right(self.packages, prefix)
        return tuple(self.packages[start : bisect_left(self.packages, prefix + "\U0010ffff")])

    def read(self, path: str | Path) -> bytes | None:
        """A file's content, or None if it is absent. When either changes, the plan is made again."""
        return (self.root / path).read_bytes() if self.consult(path) else None

    def consult(self, path: str | Path) -> bool:
        """Declare that the plan depends on a file, before reading it. Returns whether it exists."""
        seen = self._index.see(str(path))
        self.consulted.setdefault(str(path), seen[1] if seen else None)
        return seen is not None and (self.root / path).is_file()
