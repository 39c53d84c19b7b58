"""Files by digest: those that a worker has been sent or has made, and writing them out as a tree."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from crossrig.cache.entry import EMPTY_FOLDER, LINK, Outputs
from crossrig.cluster.messages import CHUNK, SMALL
from crossrig.errors import CrossrigError
from crossrig.files.atomic import replacing
from crossrig.files.globs import within
from crossrig.files.index import hash_file
from crossrig.files.removal import remove


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def has(self, digest: str) -> bool:
        """It then counts as just used."""
        with suppress(FileNotFoundError):
            os.utime(self._folder / digest)
            return True
        return False

    def take(self, digest: str, source: Path) -> None:
        with replacing(self._folder / digest) as temporary:
            shutil.move(source, temporary)
            temporary.chmod(0o600)
            os.utime(temporary)

    def write(self, digest: str, upload: str, chunk: bytes, *, last: bool) -> bool:
        """False if the whole does not have its digest."""
        partial = self._folder / f"{digest}.{upload}"
        with open(partial, "ab") as stream:
            stream.write(chunk)
        if last:
            if hash_file(partial) != digest:
                partial.unlink()
                return False
            partial.replace(self._folder / digest)
        return True

    def read(self, digest: str, offset: int) -> bytes:
        with open(self._folder / digest, "rb") as stream:
            stream.seek(offset)
            return stream.read(CHUNK)

    def chunks(self, digest: str) -> Iterator[bytes]:
        with open(self._folder / digest, "rb") as stream:
            yield from iter(lambda: stream.read(CHUNK), b"")

    def small(self, digests: Iterable[str]) -> dict[str, bytes]:
        return small_files({digest: self._folder / digest for digest in digests})

    def trim(self, limit: int) -> None:
        """The least recently used go first."""
        with suppress(FileNotFoundError):
            found = sorted(((entry.stat(), entry.path) for entry in os.scandir(self._folder)), key=_newest_first)
            for status, path in found:
                if (limit := limit - status.st_size) < 0:
                    os.unlink(path)


def _newest_first(found: tuple[os.stat_result, str]) -> float:
    return -found[0].st_mtime


def small_files(paths: Mapping[str, Path]) -> dict[str, bytes]:
    found, room = {}, CHUNK
    for digest, path in paths.items():
        if (size := path.stat().st_size) <= min(SMALL, room):
            found[digest], room = path.read_bytes(), room - size
    return found


def relinked(files: Outputs, old: Path, new: Path) -> Outputs:
    """With the links that name one root by its absolute path made to name another."""
    start = f"{LINK}{old}"
    return {
        path: f"{LINK}{new}{state.removeprefix(start)}" if within(state, start) else state
        for path, state in files.items()
    }


def lay_out(root: Path, files: Outputs, chunks: Callable[[str], Iterable[bytes]]) -> None:
    # Links last, so that no file is written through one.
    for path, state in sorted(files.items(), key=lambda item: item[1].startswith(LINK)):
        place = root / path
        (place if state == EMPTY_FOLDER else place.parent).mkdir(parents=True, exist_ok=True)
        if state == EMPTY_FOLDER:
            continue
        remove(place)
        if state.startswith(LINK):
            place.symlink_to(state.removeprefix(LINK))
            continue
        check = hashlib.sha256()
        with open(os.open(place, os.O_WRONLY | os.O_CREAT, 0o777 if state.endswith("x") else 0o666), "wb") as copy:
            for chunk in chunks(state[:64]):
                check.update(chunk)
                copy.write(chunk)
        if check.hexdigest() != state[:64]:
            place.unlink()
            raise CrossrigError(f"{path} changed on its way between this run and a worker")
