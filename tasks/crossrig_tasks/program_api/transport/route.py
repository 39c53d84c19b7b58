"""How to reach one device, as the runner found it and tells its tasks."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Literal

Transport = Literal["local", "emulator", "adb", "ssh"]
"""How a device is reached."""
VARIABLE = "CROSSRIG_DEVICE"
GPU_ARCHITECTURE = "gpu architecture"
"""A key of `Route.facts`, for a value such as `sm_75`."""
GPU_UUID = "gpu uuid"
"""A key of `Route.facts`."""
GPU_NAME = "gpu name"
"""A key of `Route.facts`. A device's `expect: {gpu: ...}` is compared with its value."""
PHONE_MODEL = "phone model"


class DeviceFault(Exception):
    """The device is there but cannot be used. The message is a sentence that names it."""


class Mismatch(DeviceFault):
    """It is another kind of device than was declared."""


@dataclass
class Route:
    """How to reach one device."""

    name: str = "local"
    transport: Transport = "local"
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
        """Whether it is another machine."""
        return self.transport in ("adb", "ssh")

    @property
    def form(self) -> Transport:
        """The first release's name for `transport`."""
        return self.transport

    def encode(self) -> str:
        return json.dumps(asdict(self))


def given_route() -> Route:
    """The route to this task's device."""
    return Route(**json.loads(os.environ.get(VARIABLE, "{}")))
