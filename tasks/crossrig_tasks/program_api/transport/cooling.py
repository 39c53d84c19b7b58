"""Waiting for a phone to cool, since a hot one slows itself down."""

from __future__ import annotations

import re
import sys
import time

from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.route import DeviceFault


def wait_until_cool(connection: Connection) -> None:
    """Before a measurement: wait until a phone is below its `max_temperature`. Other devices are not waited for."""
    route = connection.route
    if route.max_temperature is None:
        return
    deadline, said = time.monotonic() + route.cooling_time, None
    while heat := _heat(connection, route.max_temperature):
        if time.monotonic() > deadline:
            raise DeviceFault(f"{route.name} did not cool within {route.cooling_time:.0f}s: {heat}.")
        if heat != said:
            print(f"Waiting for {route.name} to cool: {(said := heat)}.", file=sys.stderr, flush=True)
        time.sleep(min(5, route.cooling_time / 20))


def _heat(connection: Connection, limit: float) -> str | None:
    """Neither of these needs root, as the thermal zones in /sys often do."""
    text = connection.ask("dumpsys battery; dumpsys thermalservice").text
    tenths = re.search(r"^\s*temperature: (\d+)$", text, re.MULTILINE)
    if tenths and int(tenths[1]) > limit * 10:
        return f"its battery is at {int(tenths[1]) / 10} C, and the limit is {limit:g}"
    status = re.search(r"^Thermal Status: ([1-9])", text, re.MULTILINE)
    return f"Android is throttling it, at level {status[1]}" if status else None
