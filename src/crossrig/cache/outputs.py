"""A task's outputs in the workspace: looking at them, removing them and putting them back.

Links are never followed, so nothing outside a package is read as an output, removed or written.
"""

import errno
import os
import posixpath
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from crossrig.cache.entry import EMPTY_FOLDER, LINK, Entry, Outputs
from crossrig.cache.store import Store
from crossrig.errors import CrossrigError
from crossrig.files.globs import ancestors, covered, join, parse_globs
from crossrig.files.ignore import NEVER
from crossrig.files.index import FileIndex
from crossrig.files.removal import link_above, remove
from crossrig.graph.task import Task

_REPLACED = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL)


class OutputFiles:
    def __init__(self, index: FileIndex, task: Task) -> None:
        self._index = index
        self._folder = task.folder
        self._globs = parse_globs(task.folder, task.outputs)
        self._has_exceptions = any(glob.negated for glob in self._globs)

    def scan(self) -> Outputs:
        """Without the task's lock, another run may be replacing them. What goes or changes its kind is left out."""
        found: Outputs = {}
        for path, status in self._walk():
            try:
                if stat.S_ISREG(status.st_mode):
                    found[path] = self._index.see_regular(path, status)[1]
                elif stat.S_ISLNK(status.st_mode):
                    found[path] = LINK + os.readlink(self._index.prefix + path)
                elif stat.S_ISDIR(status.st_mode):
                    found[path] = EMPTY_FOLDER
            except OSError as error:
                if error.errno not in _REPLACED:
                    raise
        return found

    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for path, _ in self._walk()))

    def unwritten(self, found: Outputs) -> list[str]:
        """The patterns that cover none of these outputs."""
        return [glob.text for glob in self._globs if not glob.negated and not any(map(glob.covers, found))]

    def remove(self) -> None:
        paths = [path for path, _ in self._walk()] if self._has_exceptions else list(self._matches())
        for path in paths:
            remove(self._index.prefix + path)
        if self._has_exceptions:
            emptied = {above for path in paths for above in ancestors(path) if covered(self._globs, above)}
            for folder in sorted(emptied, reverse=True):
                with suppress(OSError):  # It holds an exception, or has gone.
                    os.rmdir(self._index.prefix + folder)

    def difference(self, expected: Outputs) -> str | None:
        """A path at which the workspace does not hold exactly these outputs."""
        found = self.scan()
        return None if found == expected else min(path for path, _ in found.items() ^ expected.items())

    def restore(self, entry: Entry, store: Store) -> None:
        store.gather(entry)
        self.remove()
        made = {self._folder} if os.path.isdir(self._index.prefix + self._folder) else set()
        # Links last, so that no file is written through one.
        for path, state in sorted(entry.outputs.items(), key=lambda item: item[1].startswith(LINK)):
            absolute, parent = self._index.prefix + path, path.rpartition("/")[0]
            if parent not in made:
                self._require_real(parent)
                os.makedirs(self._index.prefix + parent, exist_ok=True)
                made.add(parent)
            if state == EMPTY_FOLDER:
                os.makedirs(absolute, exist_ok=True)
            elif state.startswith(LINK):
                os.symlink(state.removeprefix(LINK), absolute)
            else:
                store.extract(entry, state[:64], absolute, executable=state.endswith("x"))

    def _require_real(self, folder: str) -> None:
        if link := link_above(self._index.prefix, self._folder, folder):
            raise CrossrigError(f"{link} is a link, so no output may lie in it")

    def _matches(self) -> Iterator[str]:
        for glob in self._globs:
            if not glob.negated:
                self._require_real(glob.parent)
                yield from (path for path, _ in glob.search(self._list)) if glob.rest else [glob.base]

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """Every file, link and empty folder."""
        pending = list(self._matches())
        while pending:
            path = pending.pop()
            try:
                status = os.lstat(self._index.prefix + path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            listing = self._index.listing(path) if stat.S_ISDIR(status.st_mode) else ()
            # Dependents write bytecode beside the modules that they import.
            if inside := [join(path, name) for names in listing for name in names if name != "__pycache__"]:
                pending += inside
            elif not self._has_exceptions or covered(self._globs, path):
                yield path, status

    def _list(self, folder: str) -> tuple[Sequence[str], Sequence[str]]:
        files, folders, links = self._index.listing(folder)
        return [name for name in files + links if name != ".git"], [name for name in folders if name not in NEVER]


def links_elsewhere(outputs: Outputs) -> list[str]:
    """Where links lead that these outputs do not hold. With any, the outputs do not say all that a reader gets."""
    targets = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), state.removeprefix(LINK)))
        for path, state in outputs.items()
        if state.startswith(LINK)
    }
    # A link to a folder counts too: the folder may hold more than these outputs.
    return sorted(targets - outputs.keys())
