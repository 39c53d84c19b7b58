"""Recipes: each is a folder with a `Dockerfile`, hashed `requirements.txt`, or both."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from crossrig.files.digests import hash_file, hash_text, read_content
from crossrig.model.content import Contents, digest_in, is_executable
from crossrig.model.environment import Recipe
from crossrig.model.errors import CrossrigError, UsageError, suggest

BASE = "base"
REQUIREMENTS = "requirements.txt"
PARENT = re.compile(r"^(?P<start>[ \t]*(?i:FROM)[ \t]+(?:--\S+[ \t]+)*)crossrig/(?P<name>[\w.-]+)\S*", re.MULTILINE)
_NAME = r"[a-z0-9]+(?:[._-][a-z0-9]+)*"
_TEMPORARY_FILES = re.compile(r"__pycache__|\.DS_Store|Thumbs\.db|\.crossrig|.*~|\..*\.sw.|\.#.*|#.*#|.*\.(orig|bak)")
_INCLUDE = re.compile(rb"^\s*(-r|-c|--requirement|--constraint)", re.MULTILINE)


class RecipeFolder(Recipe):
    def __init__(self, name: str, folder: Path, files: Contents, dockerfile: str, parent: Recipe | None) -> None:
        self.name = name
        self.folder = folder
        self.files = files
        self.dockerfile = dockerfile
        self.parent = parent
        self.digest = hash_text("\0".join([parent.digest if parent else "", *map("\0".join, files.items())]))

    @property
    def lineage(self) -> list[Recipe]:
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def requirements(self) -> Path | None:
        return self.folder / REQUIREMENTS if REQUIREMENTS in self.files else None

    def copy_to(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, folder / name)
            (folder / name).chmod(0o755 if is_executable(content) else 0o644)
            if hash_file(folder / name) != digest_in(content):
                raise CrossrigError(f'{name} of the recipe "{self.name}" changed during this run. Run it again.')
        for path in folder.rglob("*"):
            if path.is_dir():
                path.chmod(0o755)


class RecipeCatalog:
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
            self._read[name] = RecipeFolder(name, self.folders[name], files, dockerfile, beneath)
        return self._read[name]


def _read_files(top: Path) -> Contents:
    files = {}
    for folder, folders, names in os.walk(top, followlinks=True):
        folders[:] = sorted(name for name in folders if not _TEMPORARY_FILES.fullmatch(name))
        for path in (Path(folder, name) for name in sorted(names) if not _TEMPORARY_FILES.fullmatch(name)):
            if not path.is_file():
                raise UsageError(
                    f"{path.relative_to(top.parents[1])} is in a recipe, but is not a file or a link to one."
                )
            files[str(path.relative_to(top))] = read_content(path)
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
