"""Reads that a project does not declare: to its build tool, or among its task's inputs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from crossrig_tasks.build.cmake.programs.command_lines import named_paths, script_text, with_folders_above


def reaching_sources(commands: Mapping[str, str], tree: Path, inputs: Iterable[str]) -> list[str]:
    """The outputs of the commands that are given a path among the inputs, even through a generated script."""
    folder, found = str(tree), []
    sources = with_folders_above(inputs) - set(map(str, Path(os.environ["CROSSRIG_ROOT"]).parents))
    for output, command in commands.items():
        named = named_paths(command, folder)
        if named.isdisjoint(sources):
            scripts = (script_text(path) for path in named if path.startswith(f"{folder}/"))
            named = set(map(os.path.realpath, named)).union(*(named_paths(text, folder) for text in scripts))
        if not named.isdisjoint(sources):
            found.append(output)
    return found


def check_reads(reader: str, paths: Iterable[str]) -> str | None:
    """`paths` are not inputs. Returns why the build must fail, if it must.

    The package's own may be generated files, and a hidden folder's those of a toolchain.
    """
    own, root = os.path.join(os.getcwd(), ""), os.environ["CROSSRIG_ROOT"]
    for path in sorted(paths):
        name, is_script = os.path.relpath(path, root), path.endswith((".cmake", "/CMakeLists.txt"))
        if name.startswith(("../", ".crossrig/") if is_script else ".") or "/.git/" in path:
            continue
        problem = f"{reader} read {name}, which is not an input, so a change there would go unnoticed."
        if is_script or not path.startswith(own):
            return f'{problem}\nDeclare it, as with: data: ["//{os.path.dirname(name) or name}"]'
        print(f'crossrig warning: {problem} Unless the build writes it, declare it: data: ["//{name}"]')
    return None
