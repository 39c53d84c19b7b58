"""What running work is doing, as read from the last line that it printed."""

import re
import time
from dataclasses import dataclass, field

_KEPT_BYTES = 8192
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x1f\x7f-\x9f]")
_PERCENT = re.compile(r"(?<![\d.])(\d{1,3})(?:\.\d+)?%")
_COUNTED = re.compile(r"\[ *(\d{1,9}) */ *(\d{1,9}) *\]")


@dataclass
class TaskProgress:
    detail: str
    began: float = field(default_factory=time.monotonic)
    _tail: bytes = b""

    def add_output(self, data: bytes) -> None:
        self._tail = (self._tail + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]

    @property
    def line(self) -> str:
        lines = self._tail.decode(errors="replace").strip().splitlines()
        return _ESCAPES.sub("", lines[-1] if lines else self.detail)

    @property
    def fraction(self) -> float | None:
        """From `42%` or `[3/7]`, as downloads, make, ninja and pytest print."""
        line = self.line
        if (counted := _COUNTED.search(line)) and int(counted[2]):
            return min(1.0, int(counted[1]) / int(counted[2]))
        return min(1.0, int(percent[1]) / 100) if (percent := _PERCENT.search(line)) else None
