"""A task's outputs in the workspace: looking at them, removing them and putting them back.

Links are never followed, so nothing outside a package is read as an output, removed or written.
"""

import copy
import errno
import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from operator import attrgetter

from crossrig.cache.blobs import BlobStore
from crossrig.files.digests import write_checked
from crossrig.files.gitignore import ALWAYS_IGNORED
from crossrig.files.globs import ancestors, covered, join_path, parse_globs, unmatched
from crossrig.files.index import FileIndex
from crossrig.files.observer import Observer
from crossrig.files.removal import link_above, remove_path
from crossrig.model.content import EMPTY_FOLDER, Contents, Modes, digest_in, is_executable, link_content, link_target
from crossrig.model.errors import CrossrigError

_REPLACED = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL)


class OutputFiles:
    def __init__(self, index: FileIndex, folder: str, patterns: Iterable[str]) -> None:
        self._index = index
        self._listing = index.listing
        self._folder = folder
        self._globs = parse_globs(folder, patterns)
        self._has_exceptions = any(map(attrgetter("negated"), self._globs))

    def scan(self) -> Contents:
        """Without the task's lock, another run may be replacing them. What goes or changes its kind is left out."""
        found: Contents = {}
        for path, status in self._walk():
            try:
                if stat.S_ISREG(status.st_mode):
                    found[path] = self._index.regular_state(path, status)[1]
                elif stat.S_ISLNK(status.st_mode):
                    found[path] = link_content(os.readlink(self._index.prefix + path))
                elif stat.S_ISDIR(status.st_mode):
                    found[path] = EMPTY_FOLDER
            except OSError as error:
                if error.errno not in _REPLACED:
                    raise
        return found

    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for path, _ in self._walk()))

    def observe(self, observer: Observer, outputs: Contents) -> None:
        """Note that the patterns cover no path but these. It reads no file."""
        noting = copy.copy(self)
        noting._listing = observer.listing
        observer.complete &= outputs.keys() == set(noting.paths())
        for glob in self._globs:
            if not (glob.negated or glob.rest or glob.base in outputs or glob.base in observer.listed):
                observer.watch(glob.base)

    def unwritten(self, found: Contents) -> list[str]:
        """The patterns that cover none of these outputs."""
        return unmatched(self._globs, found)

    def remove(self) -> None:
        paths = [path for path, _ in self._walk()] if self._has_exceptions else self._matches()
        for path in paths:
            remove_path(self._index.prefix + path)
        if self._has_exceptions:
            emptied = {above for path in paths for above in ancestors(path) if covered(self._globs, above)}
            for folder in sorted(emptied, reverse=True):
                with suppress(OSError):  # It holds an exception, or has gone.
                    os.rmdir(self._index.prefix + folder)

    def difference(self, expected: Contents) -> str | None:
        """A path at which the workspace does not hold exactly these outputs."""
        found = self.scan()
        return None if found == expected else min(path for path, _ in found.items() ^ expected.items())

    def restore(self, outputs: Contents, modes: Modes, blobs: BlobStore) -> str | None:
        """Write outputs that have been removed. Returns what `write_files` does."""
        return write_files(self._index.prefix, outputs, blobs.chunks, modes, self._require_real)

    def _require_real(self, folder: str) -> None:
        if link := link_above(self._index.prefix, self._folder, folder):
            raise CrossrigError(f"{link} is a link, so no output may lie in it")

    def _matches(self) -> list[str]:
        found = []
        for glob in self._globs:
            if not glob.negated:
                if (parent := glob.parent) != self._folder:
                    self._require_real(parent)
                found += [path for path, _ in glob.search(self._list)] if glob.rest else [glob.base]
        return found

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """Every file, link and empty folder."""
        pending = self._matches()
        while pending:
            path = pending.pop()
            try:
                status = os.lstat(self._index.prefix + path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            if stat.S_ISDIR(status.st_mode) and (inside := self._inside(path)):
                pending += inside
            elif not self._has_exceptions or covered(self._globs, path):
                yield path, status

    def _inside(self, folder: str) -> list[str]:
        """Without the bytecode that dependents write beside the modules that they import."""
        names = (name for names in self._listing(folder) for name in names)
        return [join_path(folder, name) for name in names if name != "__pycache__"]

    def _list(self, folder: str) -> tuple[Sequence[str], Sequence[str]]:
        files, folders, links = self._listing(folder)
        return [name for name in files + links if name != ".git"], [
            name for name in folders if name not in ALWAYS_IGNORED
        ]


def narrow_modes(prefix: str, package: str, outputs: Contents, umask: int) -> Modes:
    """The outputs, and the folders on the way to them, that allow less than a new file or folder would."""
    paths = {path for path, content in outputs.items() if link_target(content) is None}
    paths |= {above for path in outputs for above in ancestors(path.rpartition("/")[0]) if len(above) > len(package)}
    modes = {}
    for path in sorted(paths):
        mode = os.lstat(prefix + path).st_mode
        if (0o755 if mode & stat.S_IXUSR else 0o644) & ~umask & ~mode:
            modes[path] = mode & 0o777
    return modes


def write_files(
    prefix: str,
    files: Contents,
    chunks: Callable[[str], Iterable[bytes]],
    modes: Modes,
    check_folder: Callable[[str], object] = str,
) -> str | None:
    """Make files, links and folders that are not there yet. It stops at a file whose blob is wrong, and returns it.

    `modes` only take permissions away, and only from what is made here.
    """
    checked, made = set(), []

    def make_folder(folder: str) -> None:
        for above in reversed(list(takewhile(lambda one: not os.path.isdir(prefix + one), ancestors(folder)))):
            os.makedirs(prefix + above, modes.get(above, 0o777) & 0o777 | stat.S_IRWXU, exist_ok=True)
            made.append(above)

    # Links last, so that no file is written through one.
    for path, content in sorted(files.items(), key=lambda item: link_target(item[1]) is not None):
        if (parent := path.rpartition("/")[0]) not in checked:
            check_folder(parent)
            make_folder(parent)
            checked.add(parent)
        if digest := digest_in(content):
            usual = 0o777 if is_executable(content) else 0o666
            if not write_checked(prefix + path, chunks(digest), digest, usual & (modes.get(path, usual) | 0o500)):
                return path
        elif target := link_target(content):
            os.symlink(target, prefix + path)
        else:
            make_folder(path)
    for folder in made:
        if not modes.get(folder, 0o777) & stat.S_IWUSR:
            os.chmod(prefix + folder, os.stat(prefix + folder).st_mode & ~stat.S_IWUSR)
    return None


def links_elsewhere(outputs: Contents) -> list[str]:
    """Where links lead that these outputs do not hold. With any, the outputs do not say all that a reader gets."""
    targets = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        for path, content in outputs.items()
        if (target := link_target(content))
    }
    # A link to a folder counts too: the folder may hold more than these outputs.
    return sorted(targets - outputs.keys())
