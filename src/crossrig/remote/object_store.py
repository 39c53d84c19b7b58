"""Object stores and folders, through obstore. A remote cache may be one, and so may a history of results."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, BinaryIO

import obstore.store
from obstore.exceptions import BaseError, PermissionDeniedError

from crossrig.files.secrets import Secrets
from crossrig.model.remote_store import Unavailable

_CHUNK = 1 << 20
_SLOWEST_PART = timedelta(minutes=4)
_FROM_VARIABLES = ("allow_http", "proxy_url", "proxy_excludes")
_CREDENTIAL = re.compile(r"(AWS|GOOGLE|AZURE)_.*(KEY|KEY_ID|SECRET|TOKEN)")
_PAGE = re.compile(r"(?<=status code: \d{3})([A-Za-z ]*):.*|(\n|<\?xml|<Error).*", re.DOTALL)
_CODE = re.compile(r"<Code>([A-Za-z]{1,60})</Code>")


class ObjectStore:
    """A `RemoteStore` at an s3://, gs://, az:// or file:// address. It needs the extra `remote`."""

    def __init__(self, url: str, timeout: float, retries: int = 2) -> None:
        """`timeout` is the seconds of silence after which it raises Unavailable."""
        self._secrets = Secrets(value for name, value in os.environ.items() if _CREDENTIAL.fullmatch(name))
        wait = timedelta(seconds=timeout)
        # The limit on a whole request would cut off a large file, so silence is limited instead.
        client: dict[str, Any] = {"connect_timeout": wait, "read_timeout": wait, "timeout": timedelta(hours=1)}
        # obstore drops these variables once it is given any option of the client's.
        client |= {name: value for name in _FROM_VARIABLES if (value := os.environ.get(f"AWS_{name.upper()}"))}
        settings: dict[str, Any] = {
            "retry_config": {"max_retries": retries, "retry_timeout": wait},
            "client_options": client,
        }
        if url.startswith("file:"):
            settings = {"mkdir": True}
        with self._explained():
            self._store = obstore.store.from_url(url, **settings)
            # The time that a part takes to go up counts as silence. `has` finds a dead server before a large file.
            client["read_timeout"] = wait + _SLOWEST_PART
            self._uploading = obstore.store.from_url(url, **settings)

    def has(self, name: str) -> bool:
        try:
            with self._explained(), _denial_as_miss():
                try:
                    self._store.head(name)
                except PermissionDeniedError:
                    self._store.get(name)  # An answer to HEAD has no page that says why.
        except FileNotFoundError:
            return False
        return True

    def get(self, name: str) -> Generator[bytes, None, None]:
        with self._explained(), _denial_as_miss():
            yield from map(bytes, self._store.get(name).stream(min_chunk_size=_CHUNK))

    def put(self, name: str, content: BinaryIO, size: int) -> None:
        try:
            with self._explained():
                (self._store if size < _CHUNK else self._uploading).put(name, content, max_concurrency=4)
        except FileNotFoundError:
            raise Unavailable("its bucket does not exist") from None

    def names(self, prefix: str) -> list[str]:
        """The objects beneath a folder, the most recently written first."""
        with self._explained():
            found = self._store.list(prefix).collect()
        return [item["path"] for item in sorted(found, key=lambda item: item["last_modified"], reverse=True)]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            # A server's own page may repeat the request's key id, token and signature, so only its code is shown.
            cause, code = _PAGE.sub(r"\1", str(error)).rstrip(": "), _code_of(error)
            kind = FileNotFoundError if isinstance(error, FileNotFoundError) else Unavailable
            raise kind(self._secrets.mask(f"{cause} ({code})" if code else cause)) from None


@contextmanager
def _denial_as_miss() -> Iterator[None]:
    """To those who may not list a bucket, S3 does not say that an object is absent. A wrong key has other codes."""
    try:
        yield
    except PermissionDeniedError as error:
        if _code_of(error) not in (None, "AccessDenied"):
            raise
        raise FileNotFoundError(str(error)) from None


def _code_of(error: Exception) -> str | None:
    found = _CODE.search(str(error))
    return found[1] if found else None
