"""Field types that check or parse their text. Plugins may use them in their own records."""

import re
from collections.abc import Callable
from typing import Annotated

from crossrig.model.labels import NAME_PATTERN
from crossrig.model.units import parse_duration, parse_size


def matching(pattern: str, expected: str) -> Callable[[str], str]:
    """For a field of your own: `Annotated[str, matching(r"\\d+", "a number")]`. `expected` goes in the error."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(expected)
        return text

    return check


def parse_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < 1:
        raise ValueError("a whole number above zero")
    return int(text)


Count = Annotated[int, parse_count]
"""A whole number above zero."""
Duration = Annotated[float, parse_duration]
"""Seconds, written as `90`, `500ms` or `1h30m`."""
Size = Annotated[int, parse_size]
"""Bytes, written as `500MB` or `2GiB`."""
Name = Annotated[str, matching(NAME_PATTERN, 'a name of letters, digits, "_", "." and "-"')]
"""Letters, digits, "_", "." and "-"."""
Text = Annotated[str, matching(r"(?s).*\S.*", "text")]
"""Any text that is not blank."""
Variable = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of a variable, such as CFLAGS")]
Variables = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]*\*?", "the name of a variable, such as CC or LC_*")]
