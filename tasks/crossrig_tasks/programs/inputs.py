"""Finding a task's inputs by their path in the workspace."""

import itertools
import sys
from pathlib import Path

import runfiles

_RUNFILES = runfiles.Runfiles.CreateOrRaise()


def lookup(path: str) -> Path | None:
    found = _RUNFILES.Rlocation(f"_main/{path}")
    return Path(found) if found else None


def find(path: str) -> Path:
    return lookup(path) or sys.exit(f"{path} is neither an input of this task nor an output of its dependencies.")


def tensors(folder: str, role: str) -> list[Path]:
    """`input-0.npy`, `input-1.npy` and so on, for the role `input`."""
    found = (lookup(f"{folder}/{role}-{at}.npy") for at in itertools.count())
    return [path for path in itertools.takewhile(bool, found) if path]
