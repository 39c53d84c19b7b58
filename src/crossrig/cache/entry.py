"""What the cache keeps under a key."""

import hashlib
import stat
from collections.abc import Iterator

import msgspec

from crossrig.files.globs import ancestors
from crossrig.model.content import Contents, Modes, digest_in
from crossrig.model.events import Counts, Metrics

SCHEMA = 1


class CacheEntry(msgspec.Struct, frozen=True):
    key: str
    label: str
    outputs: Contents
    log: str | None
    """A digest, as `report` is."""
    seconds: float
    report: str | None = None
    tests: Counts | None = None
    sandboxed: bool = False
    root: bytes = b""
    """The path of the checkout that made it."""
    metrics: Metrics | None = None
    modes: Modes = {}
    warnings: tuple[str, ...] = ()

    def private_blobs(self) -> set[str]:
        """Those of the outputs that not everyone may read."""
        closed = {path for path, mode in self.modes.items() if not mode & stat.S_IROTH}
        hidden = (content for path, content in self.outputs.items() if closed and closed.intersection(ancestors(path)))
        return set(filter(None, map(digest_in, hidden)))

    def blobs(self) -> Iterator[str]:
        yield from (digest for content in self.outputs.values() if (digest := digest_in(content)))
        yield from filter(None, (self.log, self.report))


class _Envelope(msgspec.Struct):
    schema: int
    sha256: str
    entry: msgspec.Raw


_envelopes = msgspec.json.Decoder(_Envelope)
_entries = msgspec.json.Decoder(CacheEntry)


def encode_entry(entry: CacheEntry) -> bytes:
    body = msgspec.json.encode(entry)
    return msgspec.json.encode(_Envelope(SCHEMA, hashlib.sha256(body).hexdigest(), msgspec.Raw(body)))


def decode_entry(data: bytes) -> CacheEntry:
    """Raises ValueError if the data is not a whole entry."""
    envelope = _envelopes.decode(data)
    if envelope.schema != SCHEMA or hashlib.sha256(envelope.entry).hexdigest() != envelope.sha256:
        raise ValueError("its checksum is wrong")
    return _entries.decode(envelope.entry)
