"""`docker/images.lock`: each recipe's hash, and the published images that were built from exactly that."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from crossrig.files.atomic import write_json
from crossrig.files.schema_version import OtherSchema, decode_versioned
from crossrig.model.environment import Pin, Recipe
from crossrig.model.errors import UsageError

SCHEMA = 1
LOCK = "images.lock"


class Lock(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    schema: int
    registry: str | None = None
    """Where `crossrig images push` last pushed."""
    images: dict[str, Pin] = {}


class ImageLocks:
    """The workspace's lock comes first. A plugin's recipes may have a lock of their own beside them."""

    def __init__(self, root: Path) -> None:
        self.path = root / "docker" / LOCK

    def published(self, recipe: Recipe, platform: str) -> str | None:
        current = (pin for pin in self.of(recipe) if pin.recipe == recipe.digest)
        return next((pin.published[platform] for pin in current if platform in pin.published), None)

    def outdated(self, recipe: Recipe) -> bool:
        digests = {pin.recipe for pin in self.of(recipe) if pin.published}
        return bool(digests) and recipe.digest not in digests

    def repositories(self, recipe: Recipe) -> set[str]:
        return {image.partition("@")[0] for pin in self.of(recipe) for image in pin.published.values()}

    def read(self) -> Lock:
        return _read(self.path)

    def write(self, lock: Lock) -> None:
        write_json(self.path, msgspec.structs.replace(lock, images=dict(sorted(lock.images.items()))))

    def of(self, recipe: Recipe) -> Iterator[Pin]:
        for path in dict.fromkeys([self.path, recipe.folder.parent / LOCK]):
            if pin := _read(path).images.get(recipe.name):
                yield pin


def _read(path: Path) -> Lock:
    where = f"{path.parent.name}/{path.name}"
    try:
        return decode_versioned(path.read_text("utf-8-sig"), Lock, SCHEMA)
    except OtherSchema as other:
        raise UsageError(f"{where} {other}") from None
    except (FileNotFoundError, NotADirectoryError):
        return Lock(SCHEMA)
    except ValueError as error:
        raise UsageError(f"{where} is damaged: {error}. Restore it from git, and run `crossrig images lock`.") from None
