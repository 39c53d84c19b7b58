"""Which remote cache a run has."""

import msgspec

TRANSFERS = 16


class RemoteCacheSettings(msgspec.Struct, frozen=True):
    url: str
    read_only: bool = False
    timeout: float = 10.0
