"""How to reach one device, as the runner found it and tells its tasks."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field

VARIABLE = "CROSSRIG_DEVICE"
GPU_ARCHITECTURE, GPU_UUID, GPU_NAME, PHONE_MODEL = "gpu architecture", "gpu uuid", "gpu name", "phone model"
"""Among a route's facts."""


class DeviceFault(Exception):
    """The device is there but cannot be used. The message is a sentence that names it."""


class Mismatch(DeviceFault):
    """It is another kind of device than was declared."""


@dataclass
class Route:
    name: str = "local"
    form: str = "local"
    """`local`, `emulator`, `adb` or `ssh`."""
    command: list[str] = field(default_factory=list)
    """The emulator, or the client with the arguments that choose the device."""
    folder: str = ""
    """Where files go on it."""
    patience: float = 30.0
    """How many seconds of silence mean that it has hung."""
    cores: list[int] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """For every command on it."""
    max_temperature: float | None = None
    cooling_time: float = 0.0
    iree_tools: str | None = None
    facts: dict[str, str] = field(default_factory=dict)
    """What its target found out, such as which GPU it has."""

    @property
    def remote(self) -> bool:
        return self.form in ("adb", "ssh")

    def encode(self) -> str:
        return json.dumps(asdict(self))


def given_route() -> Route:
    """The route to this task's device."""
    return Route(**json.loads(os.environ.get(VARIABLE, "{}")))
