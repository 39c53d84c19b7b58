"""Cargo's runner, which sends each test program to the task's launcher."""

from __future__ import annotations

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossrig_tasks.build.cargo.programs.project import Project
from crossrig_tasks.program_api.launch.launcher import is_debugging, launching
from crossrig_tasks.program_api.transport.route import given_route


@contextmanager
def running(project: Project, *, wrapped: bool = True) -> Iterator[dict[str, str]]:
    """Gives the variables for `cargo test`."""
    is_remote = given_route().remote
    threads = os.environ.get("RUST_TEST_THREADS", "1" if is_debugging() else os.environ["CROSSRIG_CPUS"])
    variables = {} if is_remote else {"RUST_TEST_THREADS": threads}
    with (
        tempfile.TemporaryDirectory(dir=project.scratch, prefix="runner-") as folder,
        launching(Path(folder, "sent"), wrapped=wrapped, intercept=False) as launcher,
    ):
        if launcher.command:
            sender = [sys.executable, "-I", os.environ["CROSSRIG_PROGRAM"], __name__, folder, str(project.sources.root)]
            script = Path(tempfile.mkdtemp(), "crossrig-runner")
            command = shlex.join([*(sender if is_remote else []), *launcher.command])
            script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
            script.chmod(0o755)
            runner = str(script)
            if runner.split() != [runner]:  # Cargo would split it.
                runner, variables["PATH"] = script.name, f"{os.environ['PATH']}{os.pathsep}{script.parent}"
            variables[project.toolchain.variable("RUNNER")] = runner
        yield variables | launcher.variables


def main() -> None:
    """For another machine. It is sent one program at a time, as the target folder is large and has no doc tests."""
    folder, seen, launcher, program, *arguments = sys.argv[1:]
    root, sent = os.environ["CROSSRIG_ROOT"], Path(folder, "sent")
    with open(Path(folder, "lock"), "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(sent, ignore_errors=True)
        sent.mkdir()
        command = [launcher, shutil.copy(program, sent), *arguments]
        variables = {name: value.replace(seen, root) for name, value in os.environ.items()}
        sys.exit(subprocess.run(command, cwd=os.getcwd().replace(seen, root), env=variables).returncode)


if __name__ == "__main__":
    main()
