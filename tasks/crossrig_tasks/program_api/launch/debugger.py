"""The launcher for `--debug`.

A test runner gives its programs no terminal. So the launcher hands each one to the task's own program, which has it.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.transport.route import Route

_ORIGIN = ".built-in.json"


def gdb_command(name: str) -> list[str]:
    """It finds the sources of what another checkout has built."""
    if not shutil.which(name):
        sys.exit(f'--debug needs "{name}", which is not on PATH here. To get it: sudo apt install {name}')
    root = os.environ["CROSSRIG_ROOT"]
    origins = (Path(root, path) for path in input_paths() if os.path.basename(path) == _ORIGIN)
    others = sorted({json.loads(path.read_bytes())["root"] for path in origins} - {root})
    moves = (f"set substitute-path {json.dumps(other)} {json.dumps(root)}" for other in others)
    return [name, "--quiet", "--return-child-result", *(f"--init-eval-command={move}" for move in moves)]


@contextmanager
def serving_debugger(route: Route, folder: Path) -> Iterator[list[str]]:
    """Gives the command that has its arguments debugged."""
    if route.remote or (route.command and not os.path.basename(route.command[0]).startswith("qemu-")):
        sys.exit(f"--debug works on this machine and under qemu, and {route.name} is neither.")
    gdb = gdb_command("gdb-multiarch" if route.command else "gdb")
    with Listener(str(folder / "socket")) as listener:
        server = threading.Thread(target=_serve, args=(listener, gdb, route.command), daemon=True)
        server.start()
        previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for gdb.
        try:
            yield [sys.executable, "-I", os.environ["CROSSRIG_PROGRAM"], __name__, listener.address]
        finally:
            with Client(listener.address) as last:
                last.send(None)
                server.join()
            signal.signal(signal.SIGINT, previous)


def _serve(listener: Listener, gdb: Sequence[str], qemu: Sequence[str]) -> None:
    while True:
        with listener.accept() as client, suppress(OSError, EOFError):  # The test runner may have timed it out.
            if not (request := client.recv()):
                return
            client.send(_under_qemu(gdb, qemu, *request) if qemu else _natively(gdb, *request))


def _natively(gdb: Sequence[str], argv: Sequence[str], folder: str, variables: dict[str, str]) -> int:
    # gdb itself must not load the workspace's libraries.
    libraries = variables.pop("LD_LIBRARY_PATH", "")
    setting = [f"--eval-command=set environment LD_LIBRARY_PATH={libraries}"] if libraries else []
    return subprocess.run([*gdb, *setting, "--args", *argv], cwd=folder, env=variables).returncode


def _under_qemu(
    gdb: Sequence[str], qemu: Sequence[str], argv: Sequence[str], folder: str, variables: dict[str, str]
) -> int:
    socket = os.path.join(tempfile.mkdtemp(), "gdb")
    sysroot = qemu[qemu.index("-L") + 1] if "-L" in qemu else variables.get("QEMU_LD_PREFIX", "/")
    # With a sysroot, gdb finds the libraries outside it only by their names.
    shared = {str(Path(os.environ["CROSSRIG_ROOT"], path).parent) for path in input_paths() if ".so" in path}
    commands = [
        f"set sysroot {sysroot}",
        f"set solib-search-path {':'.join(sorted(shared))}",
        "set breakpoint pending on",
        f"target remote {socket}",
        r'echo The program has started under qemu. Use "continue" in place of "run".\n',
    ]
    with subprocess.Popen(
        [*qemu, "-g", socket, *argv], cwd=folder, env=variables, stdin=subprocess.DEVNULL, start_new_session=True
    ) as emulator:
        try:
            while not os.path.exists(socket):
                if emulator.poll() is not None:
                    return emulator.returncode
                time.sleep(0.01)
            return subprocess.run(
                [*gdb, *(f"--eval-command={one}" for one in commands), argv[0]], cwd=folder
            ).returncode
        finally:
            emulator.kill()


def main() -> None:
    with Client(sys.argv[1]) as server:
        server.send((sys.argv[2:], os.getcwd(), dict(os.environ)))
        sys.exit(server.recv())


if __name__ == "__main__":
    main()
