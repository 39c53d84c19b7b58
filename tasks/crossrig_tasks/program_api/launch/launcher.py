"""`crossrig-launch`, the command that starts a built program where and how its task should run it."""

from __future__ import annotations

import dataclasses
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.program_api.transport.route import Route, given_route

NAME = "crossrig-launch"
_SCRIPT = """#!/bin/sh
: >{used}
{preload}
export CROSSRIG_LAUNCHED=1 CROSSRIG_LAUNCHER=
{exports}
case $1 in */*) ;; *) [ -f "$1" ] && {{ program=./$1; shift; set -- "$program" "$@"; }} ;; esac
exec {command} "$@"
"""


class Launcher(NamedTuple):
    variables: dict[str, str]
    """To add to a test runner's. Every built program that it starts then goes through the launcher."""
    command: tuple[str, ...] = ()
    """To put before a program. Empty if programs run as they are."""
    used: Path | None = None
    """A file that exists once it has started a program."""


def is_wrapped() -> bool:
    """Whether `--under` or `--debug` was given."""
    return "CROSSRIG_UNDER" in os.environ or is_debugging()


def is_debugging() -> bool:
    return "CROSSRIG_DEBUG" in os.environ


def emulator_of(route: Route) -> list[str]:
    """A task with no device of its own, or whose `target_options` name an emulator, uses its toolchain's."""
    return route.command or shlex.split(os.environ.get("CROSSRIG_EMULATOR", ""))


@contextmanager
def launching(
    *folders: Path, without: Path | None = None, wrapped: bool = True, intercept: bool = True
) -> Iterator[Launcher]:
    """Built programs run on the task's device, find its dependencies' libraries, and obey `--under` and `--debug`.

    Another machine is sent the task's inputs, but for those beneath `without`, and the files in `folders`.
    Turn off `wrapped` for listing tests, and `intercept` if every program is given to `command`.
    """
    route, wrapped = given_route(), wrapped and is_wrapped()
    route = route if route.remote else dataclasses.replace(route, command=emulator_of(route))
    if not route.command and not wrapped and not _libraries():
        yield Launcher({})
        return
    import tempfile

    folder = Path(tempfile.mkdtemp(prefix="launch-"))
    with ExitStack() as servers:
        command = _command(route, folder, folders, without, servers, wrapped=wrapped)
        _write_script(folder, command, route)
        variables = {"CROSSRIG_LAUNCHER": str(folder / NAME), **(_preloading(folder) if intercept else {})}
        yield Launcher(variables, (str(folder / NAME),), folder / "used")
    if wrapped and not (folder / "used").exists():
        sys.exit("The test started no program that was built in this workspace, so there was nothing to wrap or debug.")


def wrapped_command(command: Sequence[str]) -> list[str]:
    """A command of this machine, such as an interpreter's, as `--under` or `--debug` would run it."""
    if is_debugging():
        from crossrig_tasks.program_api.launch.debugger import gdb_command

        return [*gdb_command("gdb"), "--args", *command]
    return [*_under(here=True), *command]


def _command(
    route: Route, folder: Path, folders: Sequence[Path], without: Path | None, servers: ExitStack, *, wrapped: bool
) -> list[str]:
    if wrapped and is_debugging():
        from crossrig_tasks.program_api.launch.debugger import serving_debugger

        return servers.enter_context(serving_debugger(route, folder))
    under = _under(here=not route.remote) if wrapped else []
    if route.remote:
        from crossrig_tasks.program_api.launch.remote_launch import remote_command

        return remote_command(folder, folders, without, under)
    return [*under, *route.command]


def _under(*, here: bool) -> list[str]:
    words = shlex.split(os.environ.get("CROSSRIG_UNDER", ""))
    if not (words and here):
        return words
    if not (found := shutil.which(words[0])):
        sys.exit(f'--under names "{words[0]}", which is not a program where this task runs.')
    return [os.path.abspath(found), *words[1:]]


def _libraries() -> list[str]:
    """They are not on the test runner's own path, where a workspace's zlib would replace the one that it links."""
    folders = filter(None, os.environ.get("CROSSRIG_LIBRARY_PATH", "").split(os.pathsep))
    return [folder for folder in folders if any(Path(folder).glob("*.so*"))]


def _write_script(folder: Path, command: Sequence[str], route: Route) -> None:
    exports = []
    if not route.remote:
        if libraries := shlex.quote(os.pathsep.join(_libraries())) if _libraries() else "":
            exports.append(f'export LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}"{libraries}')
        if prefix := os.environ.get("QEMU_LD_PREFIX"):
            exports.append(f"export QEMU_LD_PREFIX={shlex.quote(prefix)}")
        if route.command or is_debugging():  # LeakSanitizer needs ptrace.
            exports.append('export ASAN_OPTIONS="detect_leaks=0:$ASAN_OPTIONS"')
    ours = shlex.quote(str(folder / "interposer.so"))
    preload = f'LD_PRELOAD=${{LD_PRELOAD%{ours}}}; LD_PRELOAD=${{LD_PRELOAD%:}}; [ "$LD_PRELOAD" ] || unset LD_PRELOAD'
    used = shlex.quote(str(folder / "used"))
    text = _SCRIPT.format(used=used, preload=preload, exports="\n".join(exports), command=shlex.join(command))
    (folder / NAME).write_bytes(os.fsencode(text))
    (folder / NAME).chmod(0o755)


def _preloading(folder: Path) -> dict[str, str]:
    from crossrig_tasks.program_api.launch.interposer import build_interposer

    library = folder / "interposer.so"
    if {" ", ":"} & set(str(library)) or not build_interposer(library):
        print(f'A script here must start built programs with {NAME}: that is automatic only on Linux, with "cc".')
        return {}
    if os.environ.get("CROSSRIG_ARCH", os.uname().machine) == os.uname().machine:
        (folder / "root").symlink_to(os.environ["CROSSRIG_ROOT"])
    return {"LD_PRELOAD": ":".join(filter(None, [os.environ.get("LD_PRELOAD"), str(library)]))}
