"""Another machine's CPU, and which of its cores to run on."""

import re

from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.route import DeviceFault

_SPEEDS = """for core in /sys/devices/system/cpu/cpu[0-9]*; do
  echo "${core##*cpu} $(cat $core/cpufreq/cpuinfo_max_freq 2>/dev/null)"
done"""


def describe(connection: Connection) -> tuple[str, str]:
    """Its `uname -m`, and its CPU and system in words."""
    architecture, _, rest = connection.ask("uname -m; uname -sr; cat /proc/cpuinfo").text.partition("\n")
    system, _, information = rest.partition("\n")
    model = re.search(r"^(?:model name|uarch|CPU part|isa)\s*: (.+)", information, re.MULTILINE)
    return architecture, f"{model[1] if model else architecture}, {system}"


def choose_cores(connection: Connection, wanted: str) -> list[int]:
    """`big` and `little` are the fastest and the slowest cluster, so that all the cores are of one type."""
    speeds = {
        int(core): speed for core, speed in re.findall(r"^(\d+) (\d*)$", connection.ask(_SPEEDS).text, re.MULTILINE)
    }
    if wanted in ("big", "little"):
        known = {core: int(speed) for core, speed in speeds.items() if speed}
        if not known:
            raise DeviceFault(
                f'{connection.route.name} does not say how fast its cores are. List them, as in "cores: 4-7".'
            )
        chosen = (max if wanted == "big" else min)(known.values())
        return sorted(core for core, speed in known.items() if speed == chosen)
    ranges = [list(map(int, part.split("-"))) for part in wanted.split(",")]
    cores = sorted({core for ends in ranges for core in range(min(ends), max(ends) + 1)})
    if absent := [core for core in cores if core not in speeds]:
        raise DeviceFault(f"{connection.route.name} has {len(speeds)} cores, and so no core {absent[0]}.")
    return cores
