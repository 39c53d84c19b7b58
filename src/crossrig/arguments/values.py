"""Checking the values of options."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from crossrig.model.errors import UsageError

T = TypeVar("T")


def argument_type(parse: Callable[[str], T]) -> Callable[[str], T]:
    """For `type=` of an option: a parser that raises `ValueError("what was expected")`."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as expected:
            raise argparse.ArgumentTypeError(f'must be {expected}, but is "{text}"') from None

    return convert


def check_writable(option: str, path: Path) -> None:
    """Refuse an option's output file now, if it could not be written after the work is done."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{option} needs a file's name, and {path} is not a file.")
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"{option} {path}: {folder} is not a folder that you can write to.")
