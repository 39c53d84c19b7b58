"""Send a toolchain's program to its device, with its packages and this task's inputs, and run it there."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from crossrig_tasks.program_api.inputs import find_input, input_paths
from crossrig_tasks.program_api.iree_tools import require_success
from crossrig_tasks.program_api.sampling import sample_parser
from crossrig_tasks.program_api.subprocesses import wrapped_command
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.cooling import wait_until_cool


def place(connection: Connection, packages: str, module: Path) -> tuple[str, dict[str, str]]:
    """The folder to run in, and the variables to run with. The packages have a folder that all models share."""
    paths = {path: find_input(path) for path in input_paths()}
    shared = {
        path.removeprefix(f"{packages}/"): file for path, file in paths.items() if path.startswith(f"{packages}/")
    }
    files = {path: file for path, file in paths.items() if not path.startswith(f"{packages}/")}
    manifest, sources = Path(os.environ["TMPDIR"], "manifest"), Path(os.environ["CROSSRIG_PROGRAM"])
    manifest.write_text("".join(f"_main/{path} {path}\n" for path in files), "utf-8")
    files |= {f"program/{path.relative_to(sources)}": path for path in sources.rglob("*.py")} | {"manifest": manifest}
    folder = connection.place(os.path.relpath(module.parent, os.environ["CROSSRIG_ROOT"]) + "-python", files)
    variables = {"RUNFILES_MANIFEST_FILE": "manifest", "TMPDIR": folder}
    return folder, variables | {"PYTHONPATH": connection.place(os.path.basename(packages), shared)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="its command on the device")
    parser.add_argument("--packages", required=True)
    own, command = wrapped_command()
    arguments, (asked, _) = parser.parse_args(own), sample_parser(None).parse_known_args(command[1:])
    with connect_to_device() as connection:
        if connection.ask(f"command -v {shlex.quote(arguments.python)}").status:
            sys.exit(
                f'{connection.route.name} has no {arguments.python}. Install it, or change the device\'s "python".'
            )
        folder, variables = place(connection, arguments.packages, asked.module)
        outputs = f"{folder}/{asked.outputs}"
        if asked.outputs:
            connection.ask(f"rm -rf {shlex.quote(outputs)}")
        else:
            wait_until_cool(connection)
        # -S keeps the device's own packages out, and -B keeps the folders as they were sent.
        argv, printout = [arguments.python, "-S", "-B", "program", *command], Path(os.environ["TMPDIR"], "stdout")
        require_success(command, connection.run(argv, folder, variables, printout))
        sys.stdout.buffer.write(printout.read_bytes())
        if asked.outputs:
            os.mkdir(asked.outputs)
            for name in connection.ask(f"ls {shlex.quote(outputs)}").text.split():
                connection.fetch(f"{outputs}/{name}", Path(asked.outputs, os.path.basename(name)))


if __name__ == "__main__":
    main()
