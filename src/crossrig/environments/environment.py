"""The tools that a task runs with, resolved far enough to key it."""

from typing import Literal

import msgspec


class Environment(msgspec.Struct, frozen=True):
    kind: Literal["host", "venv", "image"]
    name: str
    """The recipe's name, or the image as the task gave it."""
    identity: str
    """Keyed. It changes whenever the tools may have changed."""
    description: str
    """How summaries and results name it."""
    platform: str
    pinned: bool = False
    emulated: bool = False
