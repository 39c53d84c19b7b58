"""Finding a workspace's packages: folders that hold `tasks.yaml`, and those that a template's patterns match."""

from collections.abc import Mapping, Sequence

import msgspec

from crossrig.config.root import PACKAGE_FILE
from crossrig.files.globs import Glob, is_within, join_path, parse_globs
from crossrig.files.stamps import Listing


class PackageLayout(msgspec.Struct, frozen=True):
    packages: tuple[str, ...]
    templated: dict[str, tuple[str, ...]]
    """The packages of each template."""
    unmatched: tuple[tuple[str, int], ...]
    """Each template's patterns that matched nothing, by position."""


def find_packages(folders: Mapping[str, Listing], templates: Mapping[str, Sequence[str]]) -> PackageLayout:
    """Raises ValueError for a malformed pattern."""
    packages = {
        folder for folder, (files, _, links) in folders.items() if PACKAGE_FILE in files or PACKAGE_FILE in links
    }
    templated: dict[str, tuple[str, ...]] = {}
    unmatched = []
    # `//libs/...` means the packages that are there, so templates that make packages go first.
    for name, patterns in sorted(templates.items(), key=lambda item: any(text.endswith("...") for text in item[1])):
        chosen: set[str] = set()
        for at, text in enumerate(patterns):
            globs = parse_globs("", [text.removesuffix("...")])
            if globs[0].negated:
                chosen = {folder for folder in chosen if not any(glob.covers(folder) for glob in globs)}
                continue
            if text.endswith("..."):
                found = {name for name in packages for glob in globs if is_within(name, glob.base)}
            else:
                found = {name for glob in globs for name in _match(glob, folders)}
            if not found:
                unmatched.append((name, at))
            chosen |= found
        templated[name] = tuple(sorted(chosen))
        packages |= chosen
    return PackageLayout(tuple(sorted(packages)), templated, tuple(unmatched))


def _match(glob: Glob, folders: Mapping[str, Listing]) -> set[str]:
    """A pattern that ends in a file's name, as `libs/*/pyproject.toml` does, matches that file's folder."""

    def lister(folder: str) -> tuple[Sequence[str], Sequence[str]]:
        files, inside, _ = folders.get(folder, ((), (), ()))
        return files, [name for name in inside if join_path(folder, name) in folders]

    if glob.rest:
        matches = list(glob.search(lister))
        if glob.rest[-1] == "*":
            return {path for path, is_folder in matches if is_folder and not path.rpartition("/")[2].startswith(".")}
        return {path if is_folder else path.rpartition("/")[0] for path, is_folder in matches}
    parent, _, name = glob.base.rpartition("/")
    return {glob.base} if glob.base in folders else {parent} if name in lister(parent)[0] else set()
