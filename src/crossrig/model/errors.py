"""Expected failures. The command line prints these as one message; anything else keeps its traceback."""

from collections.abc import Iterable

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


class CrossrigError(Exception):
    """An expected failure outside the configuration. The command prints its message, and exits with 1."""

    exit_status = 1


class UsageError(CrossrigError):
    """The command line or the configuration is wrong. The command prints its message, and exits with 2."""

    exit_status = 2


class WrongDevice(CrossrigError):
    """A device is not the one that was declared. If it is a manual device, the run is refused before it starts."""


class Cancelled(Exception):
    """The run was interrupted while this thread was waiting or working."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A line to append to an error: the nearest valid name, or else the valid names."""
    import difflib

    names = sorted(set(choices))
    few = len(names) <= 30
    if nearest := difflib.get_close_matches(word, names, n=1, cutoff=0.6 if few else 0.0):
        return f'\nDid you mean "{nearest[0]}"?'
    return f"\nChoose from: {', '.join(names)}." if names else ""
