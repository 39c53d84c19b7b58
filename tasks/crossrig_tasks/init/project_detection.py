"""Finding a repository's projects, and the task type for each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from crossrig.api import Workspace, ancestors, is_within

_BAZEL = {"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"}
_PYTHON = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"}
_LIT = {"lit.cfg", "lit.cfg.py", "lit.site.cfg.py.in", "lit.site.cfg.in", "lit.cfg.in", "lit.cfg.py.in"}
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_PROJECT = re.compile(rb"(?im)^(\xef\xbb\xbf)?\s*project\s*\(")
_OTHERS_CODE = re.compile(r"(?i)(^|/)(\.[^/]*|third[-_]?party|3rdparty|vendor|external|node_modules|subprojects)(/|$)")
_TEST_DATA = re.compile(r"(?i)(^|/)(test[-_]?data|tests?/(data|fixtures|examplefiles))(/|$)")
_GENERATED = {"CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG", "build.ninja"}
_MAKEFILES = {"Makefile", "GNUmakefile", "makefile", "configure"}
_C_SOURCE = re.compile(r".+\.(c|cc|cpp|cxx|cu)")
NATIVE = ("cmake", "meson", "make")
"""A folder that several can build gets the first."""

Files = Mapping[str, Sequence[str]]
"""The names in each folder."""


def source_files(workspace: Workspace) -> Files:
    files = {
        folder: listing[0]
        for folder, listing in workspace.folders.walk(workspace.plan.settings.ignore)
        if not (_OTHERS_CODE.search(folder) or _TEST_DATA.search(folder))
    }
    generated = {folder for folder, names in files.items() if folder and _GENERATED.intersection(names)}
    return {folder: names for folder, names in files.items() if generated.isdisjoint(ancestors(folder))}


def find_projects(workspace: Workspace, files: Files) -> dict[str, list[str]]:
    """The task types that fit each folder. What a package already covers with one of them is left out."""
    by_type = {
        "bazel": _outermost(_having(files, _BAZEL)),
        "cmake": set(_declaring_project(workspace.root, files, "CMakeLists.txt")),
        "meson": set(_declaring_project(workspace.root, files, "meson.build")),
        "make": _having(files, {"configure.ac"}),
        "cargo": _outermost(_having(files, {"Cargo.toml"})),
        "lit": {re.sub("(^|/)tests?$", "", folder) for folder in _outermost(_having(files, _LIT))},
        "pytest": set(_pytest(files)),
    }
    others = {folder for name, folders in by_type.items() if name != "lit" for folder in folders}
    by_type["make"] |= set(_plain_makefiles(files, others, workspace.plan.packages))
    native = _outermost({folder for name in NATIVE for folder in by_type[name]})
    for name in NATIVE:
        by_type[name], native = by_type[name] & native, native - by_type[name]
    found: dict[str, list[str]] = {}
    for name, folders in by_type.items():
        same = NATIVE if name in NATIVE else (name,)
        taken = [task.folder for task in workspace.plan.tasks.values() if task.uses in same]
        for folder in folders:
            if not any(is_within(other, folder) for other in taken):
                found.setdefault(folder, []).append(name)
    return dict(sorted(found.items()))


def python_folders(workspace: Workspace) -> list[str]:
    walked = workspace.folders.walk(workspace.plan.settings.ignore)
    return [folder for folder, listing in walked if "pyproject.toml" in listing[0] and not _OTHERS_CODE.search(folder)]


def _having(files: Files, wanted: set[str]) -> set[str]:
    return {folder for folder, names in files.items() if wanted.intersection(names)}


def _declaring_project(root: Path, files: Files, name: str) -> Iterator[str]:
    return (folder for folder in _having(files, {name}) if _PROJECT.search((root / folder / name).read_bytes()))


def _plain_makefiles(files: Files, others: set[str], packages: Sequence[str]) -> Iterator[str]:
    """A Makefile is often a list of chores. It counts if it has C or C++ beneath it, and no other project."""
    sources = [folder for folder, names in files.items() if any(map(_C_SOURCE.fullmatch, names))]
    for folder in _having(files, _MAKEFILES):
        alone = others.isdisjoint(ancestors(folder)) and not any(is_within(one, folder) for one in (*others, *packages))
        if alone and any(is_within(one, folder) for one in sources):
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
