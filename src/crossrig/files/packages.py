"""Finding a workspace's packages: folders that hold `tasks.yaml`, and those that a template's patterns match."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from crossrig.errors import UsageError
from crossrig.files.globs import Glob, covered, join, parse_glob, within
from crossrig.files.ignore import NEVER, Ignore
from crossrig.files.index import FileIndex
from crossrig.files.stamps import Listing

PACKAGE_FILE = "tasks.yaml"


class Layout(msgspec.Struct, frozen=True):
    packages: tuple[str, ...]
    templated: dict[str, tuple[str, ...]]
    """The packages of each template."""
    unmatched: tuple[tuple[str, int], ...]
    """Each template's patterns that matched nothing, by position."""


def find_packages(
    index: FileIndex, ignore: Ignore, skipped: Sequence[Glob], templates: Mapping[str, Sequence[str]]
) -> Layout:
    """Raises ValueError for a malformed pattern."""
    folders = dict(walk_folders(index, ignore, skipped))
    packages = {
        folder for folder, (files, _, links) in folders.items() if PACKAGE_FILE in files or PACKAGE_FILE in links
    }
    templated: dict[str, tuple[str, ...]] = {}
    unmatched = []
    # `//libs/...` means the packages that are there, so templates that make packages go first.
    for name, patterns in sorted(templates.items(), key=lambda item: any(text.endswith("...") for text in item[1])):
        chosen: set[str] = set()
        for at, text in enumerate(patterns):
            glob = parse_glob("", text.removesuffix("..."))
            if glob.negated:
                chosen = {folder for folder in chosen if not glob.covers(folder)}
                continue
            found = (
                {name for name in packages if within(name, glob.base)}
                if text.endswith("...")
                else _match(glob, folders)
            )
            if not found:
                unmatched.append((name, at))
            chosen |= found
        templated[name] = tuple(sorted(chosen))
        packages |= chosen
    return Layout(tuple(sorted(packages)), templated, tuple(unmatched))


def _match(glob: Glob, folders: Mapping[str, Listing]) -> set[str]:
    """A pattern that ends in a file's name, as `libs/*/pyproject.toml` does, matches that file's folder."""

    def lister(folder: str) -> tuple[Sequence[str], Sequence[str]]:
        files, inside, _ = folders.get(folder, ((), (), ()))
        return files, [name for name in inside if join(folder, name) in folders]

    if glob.rest:
        matches = list(glob.search(lister))
        if glob.rest[-1] == "*":
            return {path for path, is_folder in matches if is_folder and not path.rpartition("/")[2].startswith(".")}
        return {path if is_folder else path.rpartition("/")[0] for path, is_folder in matches}
    parent, _, name = glob.base.rpartition("/")
    return {glob.base} if glob.base in folders else {parent} if name in lister(parent)[0] else set()


def walk_folders(index: FileIndex, ignore: Ignore, skipped: Sequence[Glob]) -> Iterator[tuple[str, Listing]]:
    """Every folder, but for ignored ones, links and other workspaces."""
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            listing = files, folders, _ = index.listing(folder, lately=True)
        except PermissionError:
            continue
        if folder and "registry.yaml" in files:
            continue
        if "tasks.yml" in files and PACKAGE_FILE not in files:
            raise UsageError(
                f'{join(folder, "tasks.yml")}:1: rename this file to "{PACKAGE_FILE}". '
                'If it is not for crossrig, list its folder under "ignore" in registry.yaml.'
            )
        yield folder, listing
        if folders:
            ignored = ignore.names(folder, listing)
            for name in folders:
                path = join(folder, name)
                hidden = name in ignored and not ignore.tracked(folder, frozenset({name}))
                if name not in NEVER and not hidden and not covered(skipped, path):
                    pending.append(path)
