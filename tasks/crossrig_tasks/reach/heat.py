"""Waiting for a phone to cool, since a hot one slows itself down."""

from __future__ import annotations

import re
import sys
import time

from crossrig_tasks.reach.link import Link
from crossrig_tasks.reach.route import DeviceFault


def await_cool(link: Link) -> None:
    route = link.route
    if route.max_temperature is None:
        return
    deadline, said = time.monotonic() + route.cooling_time, None
    while heat := _heat(link, route.max_temperature):
        if time.monotonic() > deadline:
            raise DeviceFault(f"{route.name} did not cool within {route.cooling_time:.0f}s: {heat}.")
        if heat != said:
            print(f"Waiting for {route.name} to cool: {(said := heat)}.", file=sys.stderr, flush=True)
        time.sleep(min(5, route.cooling_time / 20))


def _heat(link: Link, limit: float) -> str | None:
    """Neither of these needs root, as the thermal zones in /sys often do."""
    text = link.ask("dumpsys battery; dumpsys thermalservice").text
    tenths = re.search(r"^\s*temperature: (\d+)$", text, re.MULTILINE)
    if tenths and int(tenths[1]) > limit * 10:
        return f"its battery is at {int(tenths[1]) / 10} C, and the limit is {limit:g}"
    status = re.search(r"^Thermal Status: ([1-9])", text, re.MULTILINE)
    return f"Android is throttling it, at level {status[1]}" if status else None
