"""What the cache keeps under a key."""

import hashlib
from collections.abc import Iterator

import msgspec

SCHEMA = 1
EMPTY_FOLDER = "/"
LINK = "->"

Outputs = dict[str, str]
"""From each output's path to its state: a SHA-256 (then `x` if executable), `->target`, or `/`."""
Metrics = dict[str, int | float | None]
"""A training task's figures. None stands for one that was not finite."""


class Counts(msgspec.Struct, frozen=True):
    """Of a test task's cases."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


class Entry(msgspec.Struct, frozen=True):
    key: str
    label: str
    outputs: Outputs
    log: str | None
    seconds: float
    report: str | None = None
    tests: Counts | None = None
    sandboxed: bool = False
    root: bytes = b""
    """The path of the checkout that made it."""
    metrics: Metrics | None = None

    def blobs(self) -> Iterator[str]:
        yield from (digest for state in self.outputs.values() if (digest := blob_of(state)))
        yield from filter(None, (self.log, self.report))


class _Envelope(msgspec.Struct):
    schema: int
    sha256: str
    entry: msgspec.Raw


_envelopes = msgspec.json.Decoder(_Envelope)
_entries = msgspec.json.Decoder(Entry)


def blob_of(state: str) -> str | None:
    return None if state == EMPTY_FOLDER or state.startswith(LINK) else state[:64]


def encode_entry(entry: Entry) -> bytes:
    body = msgspec.json.encode(entry)
    return msgspec.json.encode(_Envelope(SCHEMA, hashlib.sha256(body).hexdigest(), msgspec.Raw(body)))


def decode_entry(data: bytes) -> Entry:
    """Raises ValueError if the data is not a whole entry."""
    envelope = _envelopes.decode(data)
    if envelope.schema != SCHEMA or hashlib.sha256(envelope.entry).hexdigest() != envelope.sha256:
        raise ValueError("its checksum is wrong")
    return _entries.decode(envelope.entry)
