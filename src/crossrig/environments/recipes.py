"""Recipes: each is a folder with a `Dockerfile`, hashed `requirements.txt`, or both."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from crossrig.errors import UsageError, suggest

REQUIREMENTS = "requirements.txt"
PARENT = re.compile(r"^\s*FROM\s+crossrig/([\w.-]+)", re.IGNORECASE | re.MULTILINE)


class Recipe(msgspec.Struct, frozen=True):
    name: str
    folder: Path
    parent: "Recipe | None"
    """The recipe that its Dockerfile names with `FROM crossrig/<name>`."""

    @property
    def lineage(self) -> list["Recipe"]:
        """The recipes that it stands on, parents first, and then itself."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def requirements(self) -> Path | None:
        return path if (path := self.folder / REQUIREMENTS).is_file() else None


class Recipes:
    def __init__(self, collections: Sequence[Path]) -> None:
        """Where two collections hold the same name, the earlier one's is used."""
        self._collections = collections

    @cached_property
    def folders(self) -> dict[str, Path]:
        return {
            file.parent.name: file.parent
            for collection in reversed(self._collections)
            for name in ("Dockerfile", REQUIREMENTS)
            for file in sorted(collection.glob(f"*/{name}"))
        }

    def get(self, name: str, children: tuple[str, ...] = ()) -> Recipe:
        if name in children:
            raise UsageError(f"These recipes build on each other in a cycle: {' -> '.join((*children, name))}")
        if name not in self.folders:
            user = f', which "{children[-1]}" builds on' if children else ""
            raise UsageError(f'There is no environment "{name}"{user}.{suggest(name, self.folders)}')
        dockerfile = self.folders[name] / "Dockerfile"
        parent = PARENT.search(dockerfile.read_text("utf-8-sig", "replace")) if dockerfile.is_file() else None
        return Recipe(name, self.folders[name], self.get(parent[1], (*children, name)) if parent else None)
