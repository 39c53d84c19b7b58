"""Bazel's HTTP cache protocol, as bazel-remote and nginx with WebDAV serve it."""

import base64
import os
import re
import urllib.request
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from urllib.parse import unquote

import urllib3

from crossrig.model.errors import UsageError
from crossrig.model.remote_store import Unavailable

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
            parts = urllib3.util.parse_url(url)
            settings: dict[str, Any] = {"maxsize": _CONNECTIONS, "timeout": timeout, "blocksize": _CHUNK}
            # A second try is for a kept connection that the server has since closed.
            settings["retries"] = urllib3.Retry(total=4, connect=0, read=1, other=0, respect_retry_after_header=False)
            self._pool = _pool(parts, settings)
            self._pool.connection_from_url(url)
        except ValueError:
            raise UsageError(f"The remote cache {url}, or the proxy for it, is not a valid address.") from None

    def has(self, name: str) -> bool:
        with self._request("HEAD", name) as response:
            return response.status != 404

    def get(self, name: str) -> Generator[bytes, None, None]:
        with self._request("GET", name) as response:
            if response.status == 404:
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
            response = self._pool.request(
                method, f"{self._url}/{name}", body=body, headers=headers, preload_content=method != "GET"
            )
            try:
                if response.status >= 300 and (response.status != 404 or method == "PUT"):
                    raise Unavailable(f"it answered {method} with status {response.status}")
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


def _pool(url: urllib3.util.Url, settings: dict[str, Any]) -> urllib3.PoolManager:
    proxy = urllib.request.getproxies().get(url.scheme or "")
    if not proxy or urllib.request.proxy_bypass(url.netloc or ""):
        return urllib3.PoolManager(**settings)
    parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    headers = urllib3.make_headers(proxy_basic_auth=parts.auth and unquote(parts.auth))
    return urllib3.ProxyManager(parts._replace(auth=None).url, proxy_headers=headers, **settings)


def _authorization() -> dict[str, str]:
    if login := os.environ.get("CROSSRIG_REMOTE_LOGIN", "").strip():
        return {"Authorization": f"Basic {base64.b64encode(os.fsencode(login)).decode()}"}
    if token := os.environ.get("CROSSRIG_REMOTE_TOKEN", "").strip():
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("CROSSRIG_REMOTE_TOKEN must be one word of ASCII.")
        return {"Authorization": f"Bearer {token}"}
    return {}
