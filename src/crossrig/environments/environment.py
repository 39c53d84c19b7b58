"""The tools that a task runs with, resolved far enough to key it."""

from typing import Literal

import msgspec

PINNED_IMAGE = r"[A-Za-z0-9][A-Za-z0-9_.:/-]*@sha256:[0-9a-f]{64}"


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
    reference: str | None = None
    """How an engine finds an image: `name@sha256:...` if it is pinned, and otherwise its id."""
    packages: tuple[str, ...] = ()
    """The system packages of a local image, since its recipe does not fix their versions."""
