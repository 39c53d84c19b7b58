"""A cache back end: `acme-shelf:///path` keeps each object as a file in that folder."""

import os
import tempfile
from pathlib import Path

from acme.diary import note
from crossrig import CacheBackend, hookimpl
from crossrig.remote.interface import Backend, Unavailable


class Shelf(Backend):
    def __init__(self, address, patience):
        note("shelf", address=address, patience=patience)
        self._folder = Path(address.removeprefix("acme-shelf://"))

    def has(self, name):
        return self._path(name).is_file()

    def get(self, name):
        with open(self._path(name), "rb") as content:
            while chunk := content.read(100):
                yield chunk

    def put(self, name, content, size):
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as copy:
            copy.write(content.read(size))
        os.replace(copy.name, path)

    def _path(self, name):
        if not self._folder.is_dir():
            raise Unavailable("the shelf has collapsed")
        return self._folder / name


@hookimpl
def crossrig_cache_backends():
    return [CacheBackend("acme-shelf", Shelf)]
