"""Finding a repository's CMake, pytest and Bazel projects."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from crossrig.api import Workspace, ancestors, is_within

_BAZEL = {"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"}
_PYTHON = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"}
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_CMAKE_PROJECT = re.compile(rb"(?im)^(\xef\xbb\xbf)?\s*project\s*\(")
_OTHERS_CODE = re.compile(r"(?i)(^|/)(\.[^/]*|third[-_]?party|3rdparty|vendor|external|node_modules)(/|$)")
_GENERATED = {"CMakeCache.txt", "pyvenv.cfg"}

Files = Mapping[str, Sequence[str]]
"""The names in each folder."""


def find_projects(workspace: Workspace) -> dict[str, list[str]]:
    """The task types that fit each folder. What a package already covers with one of them is left out."""
    files = {
        folder: listing[0]
        for folder, listing in workspace.folders.walk(workspace.plan.settings.ignore)
        if not _OTHERS_CODE.search(folder)
    }
    generated = {folder for folder, names in files.items() if folder and _GENERATED.intersection(names)}
    files = {folder: names for folder, names in files.items() if generated.isdisjoint(ancestors(folder))}
    by_type = {
        "bazel": _outermost({folder for folder, names in files.items() if _BAZEL.intersection(names)}),
        "cmake": _outermost(set(_cmake(workspace.root, files))),
        "pytest": set(_pytest(files)),
    }
    found: dict[str, list[str]] = {}
    for name, folders in by_type.items():
        taken = [task.folder for task in workspace.plan.tasks.values() if task.uses == name]
        for folder in folders:
            if not any(is_within(other, folder) for other in taken):
                found.setdefault(folder, []).append(name)
    return dict(sorted(found.items()))


def python_folders(workspace: Workspace) -> list[str]:
    walked = workspace.folders.walk(workspace.plan.settings.ignore)
    return [folder for folder, listing in walked if "pyproject.toml" in listing[0] and not _OTHERS_CODE.search(folder)]


def _cmake(root: Path, files: Files) -> Iterator[str]:
    for folder, names in files.items():
        if "CMakeLists.txt" in names and _CMAKE_PROJECT.search((root / folder / "CMakeLists.txt").read_bytes()):
            yield folder


def _pytest(files: Files) -> Iterator[str]:
    """Each test file's nearest project, or else a folder that holds all that it is likely to import."""
    projects, loose = set(), set()
    for folder in (folder for folder, names in files.items() if any(map(_TEST_FILE.fullmatch, names))):
        above = list(ancestors(folder))
        if marked := [one for one in above if _PYTHON.intersection(files[one])]:
            projects.add(marked[0])
            continue
        beside = re.split("(?:^|/)tests?(?:/|$)", folder)[0]
        importing = (one.rpartition("/")[0] for one in above if "__init__.py" in files[one])
        loose.add(min([beside, *importing, *(one for one in above if "conftest.py" in files[one])], key=len))
    yield from projects | _outermost(loose)


def _outermost(folders: set[str]) -> set[str]:
    return {folder for folder in folders if folders.intersection(ancestors(folder)) == {folder}}
