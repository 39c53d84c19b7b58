"""Names for paths that hold in another checkout, and in another run's temporary folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

_VARIABLES = ("TMPDIR", "TEST_TMPDIR", "TEST_SRCDIR", "RUNFILES_MANIFEST_FILE", "VIRTUAL_ENV", "HOME")
_ROOT = "{root}"


class Places:
    """A path beneath a place is named as in `{root}/data/a.txt`. Any other keeps its absolute path.

    `more` gives places beside the task's own, as in `{"build": tree}`. What is beneath `ignored` is left out of
    records, so the task's key or the tests' definitions must cover it.
    """

    def __init__(self, more: Mapping[str, str] | None = None, ignored: Iterable[str] = ()) -> None:
        given = {name: os.environ[name] for name in _VARIABLES if os.environ.get(name, "/") != "/"}
        given |= {"root": os.environ["CROSSRIG_ROOT"], **(more or {})}
        self._paths = {f"{{{name}}}": os.path.realpath(path) for name, path in given.items()}
        self._names = {os.path.abspath(path): f"{{{name}}}" for name, path in given.items()}
        self._names |= {path: name for name, path in self._paths.items()}
        longest_first = "|".join(map(re.escape, sorted(self._names, reverse=True)))
        self._start = re.compile(f"(?:{longest_first})(?![^/])")
        self._any = re.compile(f"(?:{longest_first})(?![\\w.-])")
        ignored = [*ignored, *filter(None, [os.environ.get("CROSSRIG_PROGRAM")])]
        self._ignored = ("/proc/", "/sys/", *(os.path.realpath(path) + "/" for path in ignored))
        self._above = {path[: found.start()] or "/" for path in self._names for found in re.finditer("/", path)}

    def name(self, path: str) -> str:
        found = self._start.match(path)
        return self._names[found[0]] + path[found.end() :] if found else path

    def path(self, name: str) -> str:
        """Raises KeyError for a place that this run does not have."""
        place, slash, rest = name.partition("/")
        return self._paths[place] + slash + rest if place else name

    def within_text(self, text: str) -> str:
        """With every place's path replaced by its name."""
        return self._any.sub(lambda found: self._names[found[0]], text)

    def is_ignored(self, path: str) -> bool:
        """Python uses its bytecode only after a `stat` of the source, which counts as reading that."""
        folder = path + "/"
        is_device = folder.startswith("/dev/") and not folder.startswith("/dev/shm/")
        return is_device or folder.startswith(self._ignored) or "/__pycache__/" in folder

    def is_above_a_place(self, path: str) -> bool:
        """Such a folder exists in every run, under whatever path."""
        return path in self._above and self.name(path) == path


def for_display(name: str) -> str:
    return name.removeprefix(f"{_ROOT}/")
