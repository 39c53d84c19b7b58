"""Run a task's command on its device: under the emulator, or over there, with the files that the task may read."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.stopwatch import ON_A_DEVICE, report, time_command
from crossrig_tasks.program_api.subprocesses import become
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.cooling import wait_until_cool
from crossrig_tasks.program_api.transport.workspace_copy import WorkspaceCopy, forwarded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", required=True)
    parser.add_argument("--forward", action="append", default=[], metavar="VARIABLE")
    parser.add_argument("--measure", action="store_true")
    parser.add_argument("--time", action="store_true", help="time the command, which prints no timings")
    parser.add_argument("--shell", help="a command as text, which the other arguments are added to")
    end = sys.argv.index("--")
    arguments, argv = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    text = arguments.shell and f"{arguments.shell.strip()} {shlex.join(argv)}"
    with connect_to_device() as connection:
        if not connection.route.remote:
            emulator = connection.route.command
            command = ["sh", "-c", f"{shlex.join(emulator)} {text}"] if text else [*emulator, *argv]
            time_command(command, emulated=True) if arguments.time else become(command)
        mirror = WorkspaceCopy.send(connection, arguments.name, input_paths())
        printout = Path(os.environ["TMPDIR"], "stdout")
        if arguments.measure:
            wait_until_cool(connection)
        command = ["sh", "-c", text] if text else argv
        command = ["sh", "-c", ON_A_DEVICE, "sh", *command] if arguments.time else command
        status = mirror.run(command, forwarded(arguments.forward), printout if arguments.measure else None)
        if arguments.time and not status:
            began, ended = map(int, printout.read_text().split())
            report(ended - began)
        elif arguments.measure and not status:
            sys.stdout.buffer.write(printout.read_bytes())
        sys.exit(status)


if __name__ == "__main__":
    main()
