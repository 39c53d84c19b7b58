"""Pinning a device's frequencies while it is measured, and putting back the very values that it had.

Those values are written to a script on the device first. If the run is killed or the cable is pulled, the next run
that pins this device runs that script before it reads them again.
"""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from crossrig.api import CrossrigError, Device
from crossrig_tasks.devices.probing import PINS_FREQUENCIES
from crossrig_tasks.program_api.transport.connect import connect
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.route import VARIABLE, DeviceFault, Route

_UNDO = "unpin.sh"
_RESTORE = f"if test -e {_UNDO}; then sh {_UNDO} && rm {_UNDO}; fi"
# Mali's power_policy reads as a list, with the current one in brackets. A file may be reached by several paths.
_PIN = rf"""{_RESTORE} || exit
pin() {{
  test -e "$1" || return 0
  was=$(cat "$1") || exit
  was=${{was#*\[}}; was=${{was%%\]*}}
  test "$was" = "$2" && return
  echo "echo '$was' >'$1' || failed=1" >>{_UNDO} && echo "$2" >"$1" || exit
}}
set -- /sys/devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor
test -e "$1" || {{ echo "its CPU has no frequency governor"; exit 1; }}
echo 'trap "exit \${{failed:-0}}" EXIT' >{_UNDO} || exit
for file; do pin "$file" performance; done
gpu=/sys/class/misc/mali0/device
pin $gpu/power_policy always_on
for file in $gpu/devfreq/*/governor; do pin "$file" performance; done
if test -e $gpu/scaling_max_freq; then pin $gpu/scaling_min_freq "$(cat $gpu/scaling_max_freq)"; fi"""
_AS_ROOT = {
    "adb": 'if su --help 2>&1 | grep -qi magisk; then su -c "$script"; else su root sh -c "$script"; fi',
    "ssh": 'sudo -n sh -c "$script"',
}


@contextmanager
def lease(device: Device) -> Iterator[None]:
    route = Route(**json.loads(dict(device.variables)[VARIABLE]))
    if PINS_FREQUENCIES not in route.facts:
        yield
        return
    connection = connect(route)
    if problem := _as_root(connection, _PIN):
        _as_root(connection, _RESTORE)
        raise CrossrigError(f"The frequencies of {route.name} cannot be pinned, which needs root: {problem}")
    try:
        yield
    finally:
        if problem := _as_root(connection, _RESTORE):
            raise CrossrigError(
                f"The frequencies of {route.name} are still pinned: {problem}\n"
                f"The next run that measures it puts them back, as does `sh {route.folder}/{_UNDO}` there, as root."
            )


def _as_root(connection: Connection, script: str) -> str | None:
    """Returns what went wrong."""
    folder = shlex.quote(connection.route.folder)
    # The folder is made as the ordinary user, who must go on writing to it. `su` and `sudo -n` stay in it.
    start = f"mkdir -p {folder} && cd {folder} || exit"
    choice = f'if test "$(id -u)" = 0; then sh -c "$script"; else {_AS_ROOT[connection.route.transport]}; fi'
    try:
        answer = connection.ask(f"{start}\nscript={shlex.quote(script)}\n{choice}")
    except DeviceFault as fault:
        return str(fault)
    return (answer.text.strip() or f"status {answer.status}") if answer.status else None
