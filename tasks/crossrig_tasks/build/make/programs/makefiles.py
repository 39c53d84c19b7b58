"""What a project's makefiles say."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
"""In the order in which make looks for them."""
_COMPILER = r"(?:ccache +)?(?:\$[({]\w+[)}])?[\w/.-]*?\b(?:(gcc|cc|clang)|g\+\+|c\+\+|clang\+\+)(?:-[\d.]+)?"
_SETS_COMPILER = re.compile(
    rf"^ *(?:export +)?(CC|CXX|CPP|LD|LINK)[ \t]*:*=[ \t]*{_COMPILER}((?:[ \t][^#\n]*)?)(?:#|$)", re.M
)
_NO_GOAL = ".crossrig-query"


def makefile_text(folder: Path) -> str | None:
    path = next(filter(Path.is_file, (folder / name for name in MAKEFILES)), None)
    return os.fsdecode(path.read_bytes()) if path else None


def compiler_settings(text: str, wrappers: Mapping[str, str]) -> list[str]:
    """For make's command line, where they win over a makefile's. Its options, as in `CC = gcc -std=c99`, stay.

    Where configure has written the wrappers in, they are left alone: a subproject may be for this machine.
    """
    if any(wrapper in text for wrapper in wrappers.values()):
        return []
    settings = dict(wrappers)
    seen = set()
    for name, is_c, options in _SETS_COMPILER.findall(text.replace("\\\n", " ")):
        wrapper = wrappers.get(name) or wrappers["CC" if is_c else "CXX"]
        # Of several, a condition chooses one.
        settings[name] = wrapper if name in seen else f"{wrapper}{options.rstrip()}"
        seen.add(name)
    return [f"{name}={value}" for name, value in settings.items()]


def find_test_goal(make: Sequence[str], variables: Mapping[str, str]) -> str | None:
    """From make's database, which also lists files that have no rule."""
    database = _ask([*make, "--print-data-base", "--no-builtin-rules"], "", variables)
    ruled = re.findall(r"^(?<!# Not a target:\n)(check|test):(?!.*=).*\n((?:[#\t].*\n)*)", database, re.MULTILINE)
    lines = dict(re.findall(r"^(check|test)::?([^=\n]*)$", database, re.MULTILINE))
    # One that is only declared .PHONY has neither prerequisites nor a recipe.
    return min((goal for goal, notes in ruled if lines.get(goal, "").strip() or "\n\t" in notes), default=None)


def expand(make: Sequence[str], text: str, variables: Mapping[str, str]) -> list[str]:
    """The words that this text stands for in a makefile."""
    printed = _ask(make, f"$(info {_NO_GOAL} {text})", variables)
    return next((line.split()[1:] for line in printed.splitlines() if line.startswith(_NO_GOAL)), [])


def _ask(make: Sequence[str], recipe: str, variables: Mapping[str, str]) -> str:
    command = [*make, f"--eval={_NO_GOAL}: ; @:{recipe}", _NO_GOAL]
    return os.fsdecode(subprocess.run(command, stdout=subprocess.PIPE, env={**variables, "LC_ALL": "C"}).stdout)
