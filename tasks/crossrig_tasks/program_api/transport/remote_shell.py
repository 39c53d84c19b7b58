"""One script in another machine's shell, through a client such as adb or ssh.

The client's exit status is never believed: an old adb exits 0 whatever happened. The script's status comes on a marked
line, so without that line the connection has dropped. Marked lines also come as a heartbeat, which tells a long command
from a hung device.
"""

from __future__ import annotations

import math
import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence

from crossrig_tasks.program_api.transport.connection import hung
from crossrig_tasks.program_api.transport.route import DeviceFault, Route

# The first job waits for the client to go, however that happens, and then ends all that the script has started.
_SESSION = """exec 3<&0 2>&1
(trap '' HUP; read -r _ <&3; kill -9 -$$) >/dev/null 2>&1 &
(while sleep {beat}; do echo {mark}; done) 2>/dev/null &
echo {mark}start
(
{script}
) </dev/null 3<&-
echo {mark}$?"""


def run_script(
    route: Route,
    client: Callable[[str], Sequence[str]],
    script: str,
    output: Callable[[bytes], object],
    limit: float = math.inf,
) -> int:
    """`client` gives the command that runs a text under the device's `sh`. Past `limit` seconds, it has hung."""
    mark = f"~{os.urandom(8).hex()}:"
    command = client(_SESSION.format(beat=max(1, int(route.patience / 4)), mark=mark, script=script))
    with tempfile.TemporaryFile() as complaints:
        # In a session of its own, so that a second Ctrl-C does not cut short what puts a device back.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints, bufsize=0, start_new_session=True
        ) as process:
            try:
                status = _listen(route, process, mark.encode(), output, limit)
            finally:
                process.kill()
        if status is None:
            complaints.seek(0)
            raise dropped(route, complaints.read())
    return status


def dropped(route: Route, complaints: bytes) -> DeviceFault:
    said = complaints.decode(errors="replace").strip().splitlines()
    cause = said[-1] if said else "it was unplugged, or has restarted"
    return DeviceFault(f"The {route.transport} connection to {route.name} failed: {cause.rstrip('.')}.")


def _listen(
    route: Route, process: subprocess.Popen[bytes], mark: bytes, output: Callable[[bytes], object], limit: float
) -> int | None:
    assert process.stdout
    line, held, started = re.compile(mark + rb"(start|\d*)\r*\n"), b"", False
    began = time.monotonic()
    while time.monotonic() < began + limit:
        if not select.select([process.stdout], [], [], route.patience)[0]:
            raise hung(route, route.patience)
        if not (chunk := process.stdout.read(1 << 16)):
            return None
        held += chunk
        while found := line.search(held):
            if started:  # What comes earlier is a login script's.
                output(held[: found.start()])
            if found[1].isdigit():
                return int(found[1])
            started, held = started or found[1] == b"start", held[found.end() :]
        # A marked line may be cut in two.
        cut = held.rfind(mark[:1], -2 * len(mark))
        cut = cut if cut >= 0 else len(held)
        if started:
            output(held[:cut])
        held = held[cut:]
    raise hung(route, limit)
