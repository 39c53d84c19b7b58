"""Which workspace a folder is in."""

from pathlib import Path

from crossrig.model.errors import UsageError

REGISTRY = "registry.yaml"
"""The file that marks the root of a workspace."""
PACKAGE_FILE = "tasks.yaml"
"""The file that marks a package."""


def root_above(start: Path) -> Path | None:
    """The root of the workspace that holds this folder, if one does."""
    return next((folder for folder in (start, *start.parents) if (folder / REGISTRY).is_file()), None)


def find_root(start: Path) -> Path:
    """The root of the workspace that holds a folder. Raises UsageError if there is none."""
    root = root_above(start)
    for folder in (start, *start.parents):
        if folder == root:
            return folder
        if (folder / "registry.yml").is_file():
            raise UsageError(f'{folder / "registry.yml"}: rename this file to "{REGISTRY}".')
    raise UsageError(
        f"There is no {REGISTRY} in this folder or above it.\n"
        f'To start a workspace, run `crossrig init` at the repository root, or put "version: 1" in a {REGISTRY}.'
    )
