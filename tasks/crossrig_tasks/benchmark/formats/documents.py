"""Finding a harness's JSON in all that its program printed, in whichever encoding it was saved."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from crossrig_tasks.benchmark.formats.rows import Unreadable
from crossrig_tasks.benchmark.formats.sample import BadSample

T = TypeVar("T")
_START = re.compile(r'\{\s*"|\[\s*\{\s*"')
_PRINTF_NUMBER = re.compile(r'": -?(?:(inf)|nan(?:\(\w*\))?)(?=\s*[,}])')
"""What C and C++ print for a number that is not finite. `json` takes only NaN and Infinity."""
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")
_MOST_FALSE_STARTS = 1000
"""Each costs a pass over the text, in which `json` counts its lines."""


def text_of(data: bytes) -> str:
    """Windows PowerShell saves a program's output as UTF-16, and other programs start it with a byte order mark."""
    return data.decode(json.detect_encoding(data), "replace")


def lines_of(data: bytes) -> list[str]:
    """Without colours."""
    return _TERMINAL_CODE.sub("", text_of(data)).splitlines()


def json_values(data: bytes, *keys: str) -> Iterator[Any]:
    """Each object, or list of objects, that is not inside another, if the text has any of the keys.

    One that has such a key but is broken is Unreadable.
    """
    quoted, text = [f'"{key}"' for key in keys], text_of(data)
    if not any(key in text for key in quoted):
        return
    text = _PRINTF_NUMBER.sub(lambda found: '": Infinity' if found[1] else '": NaN', text)
    decoder, at, false_starts = json.JSONDecoder(strict=False), 0, 0
    while start := _START.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
            yield value
        except json.JSONDecodeError as error:
            at, false_starts = max(error.pos, start.start() + 1), false_starts + 1
            if any(key in text[start.start() : at] for key in quoted):
                yield Unreadable(None, f"its JSON is cut short, or has other output inside it: {error}")
            if false_starts > _MOST_FALSE_STARTS:
                yield Unreadable(None, "too much of the output resembles JSON, and is not")
                return
        except (RecursionError, ValueError) as error:
            yield Unreadable(None, str(error))
            return


def objects_with(data: bytes, key: str) -> Iterator[dict[str, Any]]:
    return (value for value in json_values(data, key) if isinstance(value, dict) and key in value)


def has_keys(key: str, *more: str) -> Callable[[bytes], bool]:
    """For `recognizes`: whether a file holds a JSON object with all these keys."""
    return lambda data: any(found.keys() >= set(more) for found in objects_with(data, key))


def reports_in(data: bytes, key: str, tool: str, remedy: str) -> tuple[list[dict[str, Any]], list[Unreadable]]:
    """The objects that list their rows under `key`, and those that are broken. Raises BadSample if none is whole."""
    reports: list[dict[str, Any]] = []
    broken = []
    for value in json_values(data, key):
        if isinstance(value, Unreadable):
            broken.append(value)
        elif isinstance(value, dict) and isinstance(value.get(key), list):
            # Some harnesses write the whole report again after each row.
            if reports and value[key][: len(reports[-1][key])] == reports[-1][key]:
                reports.pop()
            reports.append(value)
    if not reports:
        raise BadSample(f"did not print {tool}'s JSON ({broken[0].problem if broken else remedy})")
    return reports, broken


def convert_row(row: object, kind: type[T], name_key: str) -> T | Unreadable:
    try:
        return msgspec.convert(row, kind)
    except msgspec.ValidationError as error:
        name = row.get(name_key) if isinstance(row, dict) else None
        return Unreadable(name if isinstance(name, str) else None, str(error))


def rows_in(reports: list[dict[str, Any]], key: str, kind: type[T], name_key: str) -> list[T | Unreadable]:
    return [convert_row(row, kind, name_key) for report in reports for row in report[key]]
