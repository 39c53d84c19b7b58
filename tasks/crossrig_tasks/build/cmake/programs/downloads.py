"""FetchContent's downloads, which are slow to get again, and so outlast the rest of a build tree."""

from __future__ import annotations

import shutil
from collections.abc import Collection
from pathlib import Path

from crossrig_tasks.build.cmake.programs.command_lines import named_paths, script_text, with_folders_above

_CONFIGURED = "CMakeFiles/cmake.check_cache"
"""CMake writes this whenever it configures a project, as FetchContent's own for a download is each time it is used."""


class Downloads:
    """Those that can be kept after these files have changed: not one made from a changed archive, folder or patch."""

    def __init__(self, tree: Path, changed: Collection[str]) -> None:
        projects = list(tree.glob("_deps/*-subbuild"))
        touched = with_folders_above(changed) - {"/"} if projects else set()
        self._declared = {}
        for project in projects:
            if (text := _declaration(project)) and named_paths(text, str(project)).isdisjoint(touched):
                self._declared[project] = text
                (project / _CONFIGURED).unlink(missing_ok=True)

    def folders(self) -> list[str]:
        return [str(folder) for project in self._declared for folder in (project, _sources(project))]

    def remove_redeclared(self) -> bool:
        """Whether there were any. CMake would apply a new patch to sources that already have the old one."""
        return self._remove([project for project, text in self._declared.items() if _declaration(project) != text])

    def remove_unused(self) -> None:
        self._remove([project for project in self._declared if not (project / _CONFIGURED).exists()])

    def _remove(self, projects: list[Path]) -> bool:
        for project in projects:
            del self._declared[project]
            for folder in (project, _sources(project)):
                shutil.rmtree(folder, ignore_errors=True)
        return bool(projects)


def _declaration(project: Path) -> str:
    return script_text(str(project / "CMakeLists.txt"))


def _sources(project: Path) -> Path:
    return project.with_name(project.name.removesuffix("-subbuild") + "-src")
