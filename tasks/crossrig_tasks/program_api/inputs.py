"""Finding the files that a task may read, by their paths in the workspace."""

from __future__ import annotations

import functools
import itertools
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runfiles import Runfiles

_ESCAPES = {"\\s": " ", "\\n": "\n", "\\b": "\\"}
_NOT_UTF_8 = re.compile(r"\\u(dc[0-9a-f]{2})")


def input_paths() -> list[str]:
    """Every file that this task may read, relative to the root."""
    with open(os.environ["RUNFILES_MANIFEST_FILE"], encoding="utf-8", newline="\n") as manifest:
        links = [
            re.sub(r"\\.", lambda found: _ESCAPES[found[0]], line.split(" ")[1])
            if line[0] == " "
            else line.split(" ")[0]
            for line in (_NOT_UTF_8.sub(lambda found: chr(int(found[1], 16)), line) for line in manifest)
        ]
    return [link[len("_main/") :] for link in links]


def lookup_input(path: str) -> Path | None:
    found = _runfiles().Rlocation(f"_main/{path}")
    return Path(found) if found else None


def find_input(path: str) -> Path:
    """An input, or a dependency's output, by its path from the root. The program ends if there is none.

    The task's environment needs the package `bazel-runfiles`, which all the built-in ones for models have.
    """
    return lookup_input(path) or sys.exit(f"{path} is neither an input of this task nor an output of its dependencies.")


def find_tensors(folder: str, role: str) -> list[Path]:
    """The files `input-0.npy`, `input-1.npy` and so on in a folder, for the role `input`. It needs `bazel-runfiles`."""
    found = (lookup_input(f"{folder}/{role}-{at}.npy") for at in itertools.count())
    return [path for path in itertools.takewhile(bool, found) if path]


def input_sets(folder: str) -> list[str]:
    """The folders that each hold the inputs of one inference: this one, and then its `2`, `3` and so on."""
    more = (f"{folder}/{number}" for number in itertools.count(2))
    return [folder, *itertools.takewhile(lambda one: lookup_input(f"{one}/input-0.npy"), more)]


@functools.cache
def _runfiles() -> Runfiles:
    from runfiles import Runfiles

    return Runfiles.CreateOrRaise()


find, lookup, tensors = find_input, lookup_input, find_tensors  # The first release's names.
