"""A build's products as its task's outputs, with the files that an editor and a debugger need."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from crossrig_tasks.build.clean_build.programs.compiler_log import Step
from crossrig_tasks.build.clean_build.programs.files import Stamps, copy_files, is_folder
from crossrig_tasks.build.clean_build.programs.project import Project
from crossrig_tasks.program_api.compile_commands import COMMANDS, ORIGIN


def export(project: Project, made: Stamps, steps: Sequence[Step]) -> None:
    """They are copies, since tests may write in the tree."""
    outputs, top = project.outputs, project.top
    paths = (project.tree / name for name, stamp in made.items() if not is_folder(stamp))
    names = [str(path.relative_to(top)) for path in paths if path.is_relative_to(top) and project.is_product(path)]
    if project.arguments.install and any(Path(name).parts[0] == project.prefix.name for name in names):
        sys.exit(f'The build makes its own "{project.prefix.name}", which is where "install: true" would install.')
    outputs.mkdir(parents=True, exist_ok=True)
    links = {name for name in names if (top / name).is_symlink()}
    copy_files(top, outputs, (name for name in names if name not in links))
    for name in links:
        _link(project, name)
    if project.arguments.outputs.parts[0] == "crossrig-out":
        _write(outputs / ".gitignore", "*\n")
    _write(outputs / COMMANDS, json.dumps(list(_commands(project, steps)), indent=1))
    _write(outputs / ORIGIN, json.dumps({"root": str(project.root), "tree": str(top)}))


def _link(project: Project, name: str) -> None:
    """It leads to the output or the source that it led to in the tree, also in another checkout."""
    link, copy = project.top / name, project.outputs / name
    target = Path(project.original(os.path.normpath(link.parent / os.readlink(link))))
    if target.is_relative_to(project.top):
        target = project.outputs / target.relative_to(project.top)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.symlink_to(os.path.relpath(target, copy.parent) if target.is_relative_to(project.root) else target)


def _commands(project: Project, steps: Iterable[Step]) -> Iterator[dict[str, object]]:
    for step in steps:
        for source in filter(lambda name: os.path.exists(step.path(name)), step.sources):
            file = project.original(step.path(source))
            words = [
                file if word == source else word for word in step.words if word == source or word not in step.sources
            ]
            folder, words = project.editor_arguments(words, step.folder, step.path(source))
            yield {"directory": folder, "file": file, "arguments": words, "output": step.path(step.output)}


def _write(path: Path, text: str) -> None:
    """The project may have made one of its own, or a link."""
    path.unlink(missing_ok=True)
    path.write_text(text)
