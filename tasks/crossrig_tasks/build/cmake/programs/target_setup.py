"""Telling CMake about a task's target, its mode and its dependencies."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

_HOOK = "CMAKE_PROJECT_INCLUDE_BEFORE"
# It is read before the first project(), and has itself read again after it, when the toolchain file has been.
_SCRIPT = """{own}
get_property(crossrig_stage GLOBAL PROPERTY crossrig_stage)
if(NOT crossrig_stage)
  set_property(GLOBAL PROPERTY crossrig_stage before)
  set(crossrig_includes "${{CMAKE_PROJECT_INCLUDE}}")
  set(CMAKE_PROJECT_INCLUDE "${{CMAKE_CURRENT_LIST_FILE}}")
elseif(crossrig_stage STREQUAL "before")
  set_property(GLOBAL PROPERTY crossrig_stage after)
  set(CMAKE_PROJECT_INCLUDE "${{crossrig_includes}}")
  if(NOT crossrig_includes)
    unset(CMAKE_PROJECT_INCLUDE)
  endif()
  {settings}
  foreach(crossrig_include IN LISTS crossrig_includes)
    include("${{crossrig_include}}")
  endforeach()
endif()
"""


def with_target_arguments(configure: Sequence[str], prefix: Path | None) -> list[str]:
    """`prefix` is where the task installs. The user's own settings come after ours, and so win."""
    ours, toolchain = [], os.environ.get("CROSSRIG_TOOLCHAIN_FILE", "")
    if os.path.basename(toolchain) == "default.cmake":  # A preset's takes its place.
        ours.append(f"-C{_saved(f'set(CMAKE_TOOLCHAIN_FILE {_quoted(toolchain)} CACHE FILEPATH toolchain)')}")
    elif toolchain:
        ours.append(f"-DCMAKE_TOOLCHAIN_FILE={toolchain}")
    # With an emulator that cannot start, try_run() would give wrong answers.
    if (emulator := shlex.split(os.environ.get("CROSSRIG_EMULATOR", ""))) and shutil.which(emulator[0]):
        ours.append(f"-DCMAKE_CROSSCOMPILING_EMULATOR={os.environ['CROSSRIG_LAUNCH']}")
    if not (settings := "\n  ".join([*_mode_settings(), *_dependency_settings(prefix)])):
        return [*ours, *configure]
    own = (f"include({_quoted(word.partition('=')[2])})" for word in configure if word.startswith(f"-D{_HOOK}="))
    return [*ours, *configure, f"-D{_HOOK}={_saved(_SCRIPT.format(own=''.join(own), settings=settings))}"]


def _mode_settings() -> Iterator[str]:
    """As options, since a preset or the project may replace CMAKE_C_FLAGS."""
    if flags := shlex.join(shlex.split(os.environ.get("CROSSRIG_MODE_FLAGS", ""))).replace(">", "$<ANGLE-R>"):
        yield f"add_compile_options({_quoted(f'$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:{flags}>')})"
        yield f"add_link_options({_quoted(f'SHELL:{flags}')})"


def _dependency_settings(prefix: Path | None) -> Iterator[str]:
    if not (prefixes := " ".join(map(_quoted, _paths("CROSSRIG_PREFIXES")))):
        return
    yield f"if(CMAKE_FIND_ROOT_PATH OR CMAKE_SYSROOT)\n    list(PREPEND CMAKE_FIND_ROOT_PATH {prefixes})\n  endif()"
    for folder in _paths("CROSSRIG_LIBRARY_PATH") if sys.platform == "linux" else ():
        if any(Path(folder).glob("*.so*")):
            yield f"add_link_options({_quoted(f'-Wl,-rpath-link,{folder}')})"
            if prefix:  # A dependent's build may run a program that loads ours.
                relative = f"$ORIGIN/{os.path.relpath(folder, prefix / 'lib')}"
                yield f"list(APPEND CMAKE_INSTALL_RPATH {_quoted(relative)})"


def _paths(variable: str) -> list[str]:
    return list(filter(None, os.environ.get(variable, "").split(os.pathsep)))


def _quoted(text: str) -> str:
    return f"[====[{text}]====]"


def _saved(script: str) -> Path:
    """CMake remembers its path and its date."""
    import hashlib

    content = os.fsencode(script)
    path = Path(
        os.environ["CROSSRIG_ROOT"], ".crossrig/toolchains", f"{hashlib.sha256(content).hexdigest()[:16]}.cmake"
    )
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_suffix(f".{os.urandom(4).hex()}")
        part.write_bytes(content)
        os.utime(part, (0, 946684800))
        part.replace(path)
    return path
