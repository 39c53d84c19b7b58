"""What a plugin sees while it describes tasks."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossrig.files.index import FileIndex

if TYPE_CHECKING:
    from crossrig.plugins.records import Target


class PlanContext:
    """Plans are cached. So a plugin's tasks may depend on this context, on its own code and on the machine's
    platform, and on nothing else: not on variables, attached devices, or files that it opens for itself."""

    def __init__(
        self, root: Path, sections: Mapping[str, Any], targets: Mapping[str, "Target"], index: FileIndex
    ) -> None:
        self.root = root
        self.sections = sections
        """Each plugin's section of `registry.yaml`, by its name."""
        self.targets = targets
        """The targets that the workspace enables."""
        self.consulted: dict[str, str | None] = {}
        self._index = index

    def read(self, path: str | Path) -> bytes | None:
        """A file's content, or None if it is absent. When either changes, the plan is made again."""
        return (self.root / path).read_bytes() if self.consult(path) else None

    def consult(self, path: str | Path) -> bool:
        """Declare that the plan depends on a file, before reading it. Returns whether it exists."""
        seen = self._index.see(str(path))
        self.consulted.setdefault(str(path), seen[1] if seen else None)
        return seen is not None and (self.root / path).is_file()
