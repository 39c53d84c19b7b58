"""The socket that is attached to a container: commands go in, and output comes out up to a mark."""

import os
import socket
from contextlib import suppress
from typing import Any

from crossrig.model.execution import Output

_HEADER = 8
_POLL_SECONDS = 0.05
_SEND_SECONDS = 60


class Closed(Exception):
    """The container or its engine has gone."""


class AttachedSocket:
    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # docker-py gives a TLS socket as it is, and a plain one wrapped as a file that cannot be written to.
        self._socket: socket.socket = getattr(attached, "_sock", attached)
        self._frames = bytearray()
        self._held = b""
        self.mark = f"\x1e{os.urandom(16).hex()}:"

    def send(self, text: str) -> None:
        try:
            self._socket.settimeout(_SEND_SECONDS)
            self._socket.sendall(os.fsencode(text))
        except OSError:
            raise Closed from None

    def poll(self, output: Output) -> list[int] | None:
        """Pass on what arrives within a moment. Once the mark's line has come, returns the numbers on it."""
        mark = self.mark.encode()
        text, found, rest = (self._held + self._receive()).partition(mark)
        if not found:
            # The mark may be cut in two. Its first byte is rare, so ordinary output is never held back.
            cut = text.rfind(mark[:1], -len(mark))
            text, rest = (text[:cut], text[cut:]) if cut >= 0 and mark.startswith(text[cut:]) else (text, b"")
        if text:
            output(text)
        if found and rest.endswith(b"\n"):
            self._held = b""
            return list(map(int, rest.split()))
        self._held = found + rest
        return None

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._attached._response.close()
        self._socket.close()

    def _receive(self) -> bytes:
        """Each frame is a stream's number, three zeros, a length of four bytes, and the data."""
        try:
            self._socket.settimeout(_POLL_SECONDS)
            chunk = self._socket.recv(1 << 18)
        except TimeoutError:
            return b""
        except OSError:
            raise Closed from None
        if not chunk:
            raise Closed
        frames, data = self._frames, bytearray()
        frames += chunk
        while len(frames) >= (end := _HEADER + int.from_bytes(frames[4:_HEADER])):
            data += frames[_HEADER:end]
            del frames[:end]
        return bytes(data)
