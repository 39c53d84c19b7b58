"""All that must exist for some paths to lead where they do."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal

from crossrig.files.globs import join_path

_MOST_LINKS = 40


def resolve_paths(prefix: str, paths: Iterable[str]) -> Iterator[tuple[str, Literal["folder", "link", "file"]]]:
    """Each folder, link and file on the way, once, and parents first. Links are followed within the root."""
    folders, others = {""}, set()
    for path in paths:
        here, names, links = "", path.split("/"), 0
        while names and links < _MOST_LINKS:
            name = names.pop(0)
            if name == ".." and not here:
                break
            step = here.rpartition("/")[0] if name == ".." else here if name in ("", ".") else join_path(here, name)
            if step in folders:
                here = step
            elif os.path.islink(prefix + step):
                target, links = os.readlink(prefix + step), links + 1
                if step not in others:
                    others.add(step)
                    yield step, "link"
                if target.startswith("/") and not target.startswith(prefix):
                    break
                here = "" if target.startswith("/") else here
                names = [*target.removeprefix(prefix).split("/"), *names]
            elif os.path.isdir(prefix + step):
                folders.add(here := step)
                yield step, "folder"
            else:
                if not names and step not in others and os.path.isfile(prefix + step):
                    others.add(step)
                    yield step, "file"
                break
