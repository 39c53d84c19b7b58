"""Recipes: each is a folder with a `Dockerfile`, hashed `requirements.txt`, or both."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crossrig.errors import CrossrigError, UsageError, suggest
from crossrig.files.index import hash_file, hash_text

BASE = "base"
REQUIREMENTS = "requirements.txt"
PARENT = re.compile(r"^(?P<start>[ \t]*(?i:FROM)[ \t]+(?:--\S+[ \t]+)*)crossrig/(?P<name>[\w.-]+)\S*", re.MULTILINE)
_NAME = r"[a-z0-9]+(?:[._-][a-z0-9]+)*"
_LITTER = re.compile(r"__pycache__|\.DS_Store|Thumbs\.db|\.crossrig|.*~|\..*\.sw.|\.#.*|#.*#|.*\.(orig|bak)")
_INCLUDE = re.compile(rb"^\s*(-r|-c|--requirement|--constraint)", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    name: str
    folder: Path
    files: dict[str, str]
    """Each file's SHA-256, then `x` if it is executable, as they were when the recipe was read."""
    dockerfile: str
    parent: "Recipe | None"
    """The recipe that its Dockerfile names with `FROM crossrig/<name>`."""

    @property
    def lineage(self) -> list["Recipe"]:
        """The recipes that it stands on, parents first, and then itself."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def requirements(self) -> Path | None:
        return self.folder / REQUIREMENTS if REQUIREMENTS in self.files else None

    @cached_property
    def digest(self) -> str:
        """Covers every file of this recipe and of those that it stands on."""
        return hash_text("\0".join([self.parent.digest if self.parent else "", *map("\0".join, self.files.items())]))

    def copy_to(self, folder: Path) -> None:
        """With plain modes, so that an image does not depend on its builder's umask."""
        for name, state in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, folder / name)
            (folder / name).chmod(0o755 if state.endswith("x") else 0o644)
            if hash_file(folder / name) != state[:64]:
                raise CrossrigError(f'{name} of the recipe "{self.name}" changed during this run. Run it again.')
        for path in folder.rglob("*"):
            if path.is_dir():
                path.chmod(0o755)


class Recipes:
    def __init__(self, collections: Sequence[Path]) -> None:
        """Where two collections hold the same name, the earlier one's is used."""
        self._collections = collections
        self._read: dict[str, Recipe] = {}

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
        if name not in self._read:
            files = _read_files(self.folders[name])
            dockerfile, parent = _read_recipe(self.folders[name])
            beneath = self.get(parent, (*children, name)) if parent else None
            self._read[name] = Recipe(name, self.folders[name], files, dockerfile, beneath)
        return self._read[name]


def _read_files(top: Path) -> dict[str, str]:
    files = {}
    for folder, folders, names in os.walk(top, followlinks=True):
        folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
        for path in (Path(folder, name) for name in sorted(names) if not _LITTER.fullmatch(name)):
            if not path.is_file():
                raise UsageError(
                    f"{path.relative_to(top.parents[1])} is in a recipe, but is not a file or a link to one."
                )
            files[str(path.relative_to(top))] = hash_file(path) + ("x" if path.stat().st_mode & 0o100 else "")
    return files


def _read_recipe(folder: Path) -> tuple[str, str | None]:
    """Its Dockerfile, and the name of its parent."""
    where = f"{folder.parent.name}/{folder.name}"
    if not re.fullmatch(_NAME, folder.name):
        raise UsageError(f'{where}: as an image\'s name, this must be lower-case letters and digits, joined by "-".')
    if (folder / REQUIREMENTS).is_file() and _INCLUDE.search((folder / REQUIREMENTS).read_bytes()):
        raise UsageError(f"{where}/{REQUIREMENTS} includes another file, which would not be keyed. List each package.")
    try:
        dockerfile = (folder / "Dockerfile").read_text("utf-8-sig")
    except FileNotFoundError:
        dockerfile = f"FROM crossrig/{BASE}\n"
    except UnicodeDecodeError:
        raise UsageError(f"{where}/Dockerfile is not UTF-8. Save it as that.") from None
    parents = sorted({found["name"] for found in PARENT.finditer(dockerfile)})
    if len(parents) > 1:
        raise UsageError(f"{where}/Dockerfile builds on {' and '.join(parents)}. A recipe can build on only one.")
    return dockerfile, parents[0] if parents else None
