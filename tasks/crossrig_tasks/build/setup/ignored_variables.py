"""Telling the user of a compiler's variable that they have set, and that a build was not given."""

import os
from collections.abc import Iterable, Iterator

from crossrig.api import Task, all_variables

_FLAGS = ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CUDAFLAGS", "RUSTFLAGS")
_VARIABLES = ("CC", "CXX", *_FLAGS, "CMAKE_BUILD_TYPE", "CMAKE_TOOLCHAIN_FILE", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH")


def ignored_variables(tasks: Iterable[Task]) -> Iterator[str]:
    if not (given := {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}):
        return
    ignored: dict[str, str] = {}
    for task in tasks:
        if task.kind == "build" and task.run and task.origin.declares_task and task.uses != "python":
            seen = all_variables(task, given)
            ignored = {name: task.label for name, value in given.items() if seen.get(name) != value} | ignored
    if ignored:
        names = [name for name in given if name in ignored]
        advice = 'use a mode, such as --mode ubsan, or name it in "pass_env"' if {*names} & {*_FLAGS} else ""
        yield (
            f"{', '.join(names)} {'are' if names[1:] else 'is'} set, but not passed to {ignored[names[0]]}. "
            f"""To build with such a variable, {advice or 'name it in "pass_env"'}."""
        )
