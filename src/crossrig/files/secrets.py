"""The values of a task's `secret_env`, and keeping them out of what is written down."""

import os
import re
from collections.abc import Iterable

MASK = b"***"
_CHUNK = 1 << 20


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        self.given = values = list(values)
        # A file's last line break is often lost on the way, and a terminal or a report may change the others.
        forms = {form for value in values for form in (value, value.strip())}
        forms |= {line.strip() for value in values for line in value.splitlines() if len(line.strip()) >= 16}
        self._values = sorted(map(os.fsencode, filter(None, forms)), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._values)) or b"(?!)")

    def __bool__(self) -> bool:
        return bool(self._values)

    def mask(self, text: str) -> str:
        return os.fsdecode(self.mask_bytes(os.fsencode(text))) if self else text

    def mask_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK, data)

    def mask_stream(self, data: bytes) -> tuple[bytes, bytes]:
        """What can be passed on, masked; and an end to hold back, since it could be the start of a secret."""
        starts = range(max(0, len(data) - len(self._values[0]) + 1), len(data))
        cut = next((at for at in starts if any(value.startswith(data[at:]) for value in self._values)), len(data))
        cut = next((found.start() for found in self._pattern.finditer(data) if found.start() < cut < found.end()), cut)
        return self.mask_bytes(data[:cut]), data[cut:]

    def are_in(self, path: str) -> bool:
        window = b""
        with open(path, "rb") as stream:
            while chunk := stream.read(_CHUNK):
                window = window[-len(self._values[0]) :] + chunk
                if any(value in window for value in self._values):
                    return True
        return False
