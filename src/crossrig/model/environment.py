"""The tools that a task runs with, and the recipes and pins that they come from."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal, Protocol

import msgspec

from crossrig.model.content import Contents

PINNED_IMAGE = r"[A-Za-z0-9][A-Za-z0-9_.:/-]*@sha256:[0-9a-f]{64}"


class Environment(msgspec.Struct, frozen=True):
    """The tools that a task runs with, identified well enough to key it."""

    kind: Literal["host", "venv", "image"]
    name: str
    """The recipe's name, or the image as the task gave it."""
    identity: str
    """Keyed. It changes whenever the tools may have changed."""
    description: str
    """How summaries and results name it."""
    platform: str
    """Such as `linux-x86_64`."""
    pinned: bool = False
    emulated: bool = False
    reference: str | None = None
    """How an engine finds an image: `name@sha256:...` if it is pinned, and otherwise its id."""
    packages: tuple[str, ...] = ()
    """The system packages of a local image, since its recipe does not fix their versions."""


class Pin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One recipe's entry in `docker/images.lock`."""

    recipe: str
    """The recipe's digest when this was written."""
    published: dict[str, Annotated[str, msgspec.Meta(pattern=rf"\A{PINNED_IMAGE}\Z")]] = {}
    """By platform, such as `linux/amd64`. Without one, the image is built where it is needed."""


class Recipe(Protocol):
    """A folder with a `Dockerfile`, hashed `requirements.txt`, or both."""

    name: str
    folder: Path
    files: Contents
    """As they were when the recipe was read."""
    dockerfile: str
    parent: "Recipe | None"
    """The recipe that its Dockerfile names with `FROM crossrig/<name>`."""
    digest: str
    """Covers every file of this recipe and of its parents."""

    @property
    def lineage(self) -> list["Recipe"]:
        """Its parents, from the first, and then itself."""

    @property
    def requirements(self) -> Path | None:
        """Its `requirements.txt`."""

    def copy_to(self, folder: Path) -> None:
        """Copy its files with plain modes, so that an image does not depend on its builder's umask."""


class Recipes(Protocol):
    """The workspace's recipes, and its plugins'."""

    @property
    def folders(self) -> Mapping[str, Path]:
        """By name."""

    def get(self, name: str) -> Recipe:
        """Raises UsageError if there is none of that name."""


class Pins(Protocol):
    """The published images of recipes."""

    def of(self, recipe: Recipe) -> Iterator[Pin]:
        """Its entry in the workspace's lock, and then in its plugin's."""

    def published(self, recipe: Recipe, platform: str) -> str | None:
        """`name@sha256:...`, for a platform such as `linux/amd64`, if the recipe has not changed since."""

    def outdated(self, recipe: Recipe) -> bool:
        """Whether it has been published, but not as it is now."""

    def repositories(self, recipe: Recipe) -> set[str]:
        """Where it has been published."""
