"""`--test NAME` as a task's program sees it, and ending a task as skipped."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn


def chosen_test() -> str | None:
    """The name that `--test` was given."""
    return os.environ.get("TESTBRIDGE_TEST_ONLY")


def skip(reason: str) -> NoReturn:
    """End the task as skipped. `reason` is shown beside its label, as in 'needs "gdb"'."""
    path = Path(os.environ["CROSSRIG_SKIP"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(reason, errors="replace")
    sys.exit(reason)


def no_such_test(name: str, names: Iterable[str]) -> NoReturn:
    """End a task that has these tests, and not the chosen one. Another of the selected tasks may have it."""
    skip(f'has no test "{name}".{nearest(name, names)}')


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence to add to the error for an unknown name."""
    import difflib

    known = list(dict.fromkeys(names))
    containing = sorted((one for one in known if name.lower() in one.lower()), key=len)
    close = [*dict.fromkeys([*containing, *difflib.get_close_matches(name, known, 3, 0.5)])][:3]
    if close:
        return " Did you mean " + " or ".join(f'"{one}"' for one in close) + "?"
    return f" It has {', '.join(known[:5])}{' and more' if known[5:] else ''}." if known else ""
