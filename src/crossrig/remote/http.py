"""Bazel's HTTP cache protocol, as bazel-remote and nginx with WebDAV serve it."""

import base64
import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import urllib3

from crossrig.model.errors import UsageError
from crossrig.model.remote_store import Unavailable
from crossrig.remote.http_client import HttpClient, retry_after

_CHUNK = 1 << 18
_CONNECTIONS = 48
_JSON = {"Accept": "application/json", "Content-Type": "application/json"}
"""With exactly these, bazel-remote takes and gives an ActionResult as JSON."""


class HttpStore:
    def __init__(self, url: str, timeout: float) -> None:
        self._url = url.rstrip("/")
        self._timeout = timeout
        self._headers = _authorization()
        try:
            self._client = HttpClient(url, timeout, maxsize=_CONNECTIONS, blocksize=_CHUNK)
        except ValueError:
            raise UsageError(f"The remote cache {url}, or the proxy for it, is not a valid address.") from None

    def has(self, name: str) -> bool:
        with self._request("HEAD", name) as response:
            return not _is_miss(response)

    def get(self, name: str) -> Generator[bytes, None, None]:
        with self._request("GET", name) as response:
            if _is_miss(response):
                response.drain_conn()
                raise FileNotFoundError(name)
            while chunk := response.read1(_CHUNK):
                yield chunk

    def put(self, name: str, content: BinaryIO, size: int) -> None:
        with self._request("PUT", name, content, {"Content-Length": str(size)}):
            pass

    @contextmanager
    def _request(
        self, method: str, name: str, body: BinaryIO | None = None, more: dict[str, str] | None = None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        headers = self._headers | (_JSON if name.startswith("ac/") else {}) | (more or {})
        try:
            response = self._client.request(method, f"{self._url}/{name}", headers, body, stream=method == "GET")
            try:
                if response.status >= 300 and (method == "PUT" or not _is_miss(response)):
                    wait = f", and asked for a wait of {seconds:.0f}s" if (seconds := retry_after(response)) else ""
                    raise Unavailable(f"it answered {method} with status {response.status}{wait}")
                yield response
            finally:
                if not response.closed:
                    response.close()
                response.release_conn()
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(self._cause(getattr(error, "reason", None) or error)) from None

    def _cause(self, error: BaseException) -> str:
        if isinstance(error, urllib3.exceptions.NewConnectionError):
            return f"it cannot be reached ({error.__cause__})"
        if isinstance(error, urllib3.exceptions.TimeoutError):
            return f"it did not answer for {self._timeout:g}s"
        if isinstance(error, urllib3.exceptions.ProtocolError):
            return "it broke off its answer"
        return str(error)


def _is_miss(response: urllib3.BaseHTTPResponse) -> bool:
    """Bazel takes 204 for a miss too. A bucket of S3's that may not be listed answers 403 for an absent object."""
    return response.status in (204, 404) or (response.status == 403 and "x-amz-request-id" in response.headers)


def _authorization() -> dict[str, str]:
    if login := os.environ.get("CROSSRIG_REMOTE_LOGIN", "").strip():
        return {"Authorization": f"Basic {base64.b64encode(os.fsencode(login)).decode()}"}
    if token := os.environ.get("CROSSRIG_REMOTE_TOKEN", "").strip():
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("CROSSRIG_REMOTE_TOKEN must be one word of ASCII.")
        return {"Authorization": f"Bearer {token}"}
    return {}
