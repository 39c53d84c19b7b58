"""Capturing an instrumented program with Tracy."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_TO_SAVE = 300


@contextmanager
def capturing(capture: str, file: str) -> Iterator[dict[str, str]]:
    """Gives the variables under which a program waits, before it exits, until all that it recorded is collected."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [capture, "-a", "127.0.0.1", "-p", port, "-f", "-o", file]
    with subprocess.Popen(command, stdout=sys.stderr) as collector:
        try:
            yield {"TRACY_PORT": port, "TRACY_NO_EXIT": "1", "TRACY_ONLY_LOCALHOST": "1", "TRACY_ONLY_IPV4": "1"}
            if collector.wait(_SECONDS_TO_SAVE):
                sys.exit(f"Tracy's capture tool exited with status {collector.returncode}.")
        finally:
            collector.kill()
