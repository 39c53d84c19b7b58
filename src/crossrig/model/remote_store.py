"""What a cache back end provides. Its objects are `ac/<key>` and `cas/<SHA-256>`, as in Bazel's HTTP protocol."""

from collections.abc import Generator
from typing import BinaryIO, Protocol


class Unavailable(Exception):
    """The server failed, stalled or refused. The message holds no credentials."""


class RemoteStore(Protocol):
    """A store of objects named `ac/<key>` and `cas/<SHA-256>`.

    Threads call these at the same time. Each raises Unavailable rather than wait for long.
    """

    def has(self, name: str) -> bool:
        """Whether there is such an object."""

    def get(self, name: str) -> Generator[bytes, None, None]:
        """Its content, as it arrives. Raises FileNotFoundError if there is no such object."""

    def put(self, name: str, content: BinaryIO, size: int) -> None:
        """Store an object, in place of any that has its name."""
