"""The commands that a project is given as its compilers. Whatever flags it sets, they add the mode's."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

from crossrig_tasks.build.clean_build.programs import compiler

WRAPPERS = {"CC": "crossrig-wrapped-cc", "CXX": "crossrig-wrapped-c++"}
STORE = "CROSSRIG_OBJECTS"
"""The folder of kept objects. Without it, as when configuring or building by hand, a wrapper only adds flags."""
_USUAL = {"CC": "cc", "CXX": "c++"}
_SCRIPT = """#!/bin/sh
step=query
for word; do
  case $word in
    -E | -M | -MM | --version | -print-* | --print-* | -dump*) [ $step = compile ] || step=inspect ;;
    -c | -S) step=compile ;;
    *.o | *.a | *.c | *.cc | *.cpp | *.cxx | -o*) [ $step = query ] && step=link ;;
  esac
done
[ $step = link ] && set -- "$@" {libraries}
set -- {compiler} "$@" {flags}
case $step in compile | link) [ "${store}" ] && exec {python} -IS {script} "${store}" "$@" ;; esac
exec "$@"
"""


def compilers() -> dict[str, str]:
    """One that is set by hand may have arguments."""
    return {name: os.environ.get(name) or os.environ.get(f"CROSSRIG_{name}") or usual for name, usual in _USUAL.items()}


def write_wrappers(folder: Path, flags: str) -> dict[str, str]:
    """Returns the variables that name them. They are found on PATH, as the workspace's path may have a space."""
    folder.mkdir(parents=True, exist_ok=True)
    libraries = []
    for path in filter(None, os.environ.get("CROSSRIG_LIBRARY_PATH", "").split(os.pathsep)):
        libraries += [
            f"-L{path}",
            *([f"-Wl,-rpath-link,{path}"] if sys.platform == "linux" and "," not in path else []),
        ]
    for name, command in compilers().items():
        text = _SCRIPT.format(
            compiler=shlex.quote(command) if os.path.isfile(command) else command,
            flags=flags,
            libraries=shlex.join(libraries),
            store=STORE,
            python=shlex.quote(sys.executable),
            script=shlex.quote(compiler.__file__),
        )
        (script := folder / WRAPPERS[name]).write_bytes(os.fsencode(text))
        script.chmod(0o755)
    return {**WRAPPERS, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
