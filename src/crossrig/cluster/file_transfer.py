"""Carrying a request's files between a run's workspace and a worker's."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from crossrig.cache.blobs import SMALL
from crossrig.cache.outputs import write_files
from crossrig.cluster.messages import CHUNK
from crossrig.engine.test_records import TEST_RECORDS
from crossrig.files.digests import read_content
from crossrig.files.globs import ancestors, is_within
from crossrig.files.removal import remove_path
from crossrig.files.symlinks import resolve_paths
from crossrig.model.content import EMPTY_FOLDER, Contents, Modes, link_content, link_target
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Request


def small_files(paths: Mapping[str, Path]) -> dict[str, bytes]:
    """Those that can travel inside one message."""
    found, room = {}, CHUNK
    for digest, path in paths.items():
        if (size := path.stat().st_size) <= min(SMALL, room):
            found[digest], room = path.read_bytes(), room - size
    return found


def relinked(files: Contents, old: Path, new: Path) -> Contents:
    """With the links that name one root by its absolute path made to name another."""
    moved = {}
    for path, content in files.items():
        if (target := link_target(content)) and is_within(target, str(old)):
            moved[path] = link_content(f"{new}{target.removeprefix(str(old))}")
    return files | moved


def place_files(root: Path, files: Contents, chunks: Callable[[str], Iterable[bytes]], modes: Modes) -> None:
    for path in (path for path, content in files.items() if content != EMPTY_FOLDER):
        remove_path(root / path)
    if wrong := write_files(f"{root}/", files, chunks, modes):
        raise CrossrigError(f"{wrong} changed on its way between this run and a worker")


def files_to_send(root: Path, request: Request) -> Contents:
    files: Contents = {path: EMPTY_FOLDER for path in request.paths.values() if (root / path).is_dir()}
    if (records := request.paths.get(TEST_RECORDS)) and (root / records).is_file():
        files[records] = read_content(root / records)
    for path, kind in resolve_paths(f"{root}/", request.inputs):
        if kind == "file":
            files[path] = request.inputs.get(path) or read_content(root / path)
        else:
            files[path] = EMPTY_FOLDER if kind == "folder" else link_content(os.readlink(root / path))
    # What a link leads to outside the workspace is keyed, and a worker has something else there. So it goes as a file.
    for path in request.inputs if any(map(link_target, files.values())) else ():
        if (root / path).is_file() and not (real := (root / path).resolve()).is_relative_to(root):
            for above in ancestors(path):
                files.pop(above, None)
            files[path] = read_content(real)
    return files
