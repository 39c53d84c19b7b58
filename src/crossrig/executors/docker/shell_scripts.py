"""What is said to the `sh` that is a warm container's first process. It uses nothing but the shell's builtins.

That shell reads commands from an attached socket. So a task costs a fork rather than a `docker exec`, no variable's
value shows in `docker inspect`, and when the runner dies the shell sees the end of its input and the container stops.
"""

import re
import shlex
from collections.abc import Mapping, Sequence

from crossrig.executors.docker.container_config import STAGE

TERMINATE, CHECK = "15\n", "0\n"
"""Sent while a command runs, these are signals for all of its processes."""
STOPPING = "stopping"
"""While the stage has this file, the command's other processes may outlast its first, until a CHECK finds none."""

# A command runs in the foreground, since `&` would make it ignore SIGINT. A watcher reads the socket meanwhile.
# Signals to -1 reach every process of the container but the first and the sender. `(:)` makes the shell reap orphans.
_RUN = """{{
( while read -r _signal && kill -$_signal -1; do :; done; kill -9 -1 ) <&3 >/dev/null &
( {command} ) </dev/null 3<&- 2>&1
_status=$?
if [ -e {stopping} ]; then wait; fi
while kill -9 -1; do (:); done
wait
_oom_kills=0
for _file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
  while read -r _name _count; do case $_name in oom_kill) _oom_kills=$_count;; esac; done <$_file
done
_left_state=0
[ "$_devices" = "$(echo /dev/* /dev/.* /dev/mqueue/*)" ] || _left_state=1
for _file in /proc/sysvipc/*; do {{ read -r _ && read -r _ && _left_state=1; }} <$_file; done
echo "{mark}$_status $_oom_kills $_left_state"
}}
"""


def handshake(mark: str, proof: str) -> str:
    """Ends with 0 if this shell is the container's first process, and can see the file `proof`."""
    start = "exec 3<&0 2>/dev/null; _devices=$(echo /dev/* /dev/.* /dev/mqueue/*)"
    return f'{start}; [ $$ = 1 ] && [ -e {shlex.quote(proof)} ]; echo "{mark}$? 0"\n'


def command(argv: Sequence[str], folder: str, variables: Mapping[str, str], stdout: str | None = None) -> str:
    settings = [f"{name}={value}" for name, value in variables.items() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)]
    redirect = f" >{shlex.quote(stdout)}" if stdout else ""
    # As on the host, the environment's Python stays first on a PATH that the task sets.
    venv = ' && PATH="${VIRTUAL_ENV:+$VIRTUAL_ENV/bin:}$PATH"' if "PATH" in variables else ""
    return f"cd {shlex.quote(folder)} && export {shlex.join(settings)}{venv} && exec {shlex.join(argv)}{redirect}"


def supervised(command: str, mark: str) -> str:
    """Ends with a line: the mark, the exit status, how many were killed for memory, and whether it left something
    that cannot be wiped, such as shared memory."""
    return _RUN.format(command=command, mark=mark, stopping=f"{STAGE}/{STOPPING}")
