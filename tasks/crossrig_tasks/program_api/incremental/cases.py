"""JUnit cases in records, and their marks as run or cached."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from typing import Any


def pack_case(case: ET.Element) -> list[Any]:
    """Its text stays unescaped, so that the runner can find a secret in it. Pack it before marking it."""
    return [case.tag, dict(case.attrib), case.text, [pack_case(child) for child in case]]


def cached_case(packed: list[Any]) -> ET.Element:
    return _with_properties(_unpack(packed), {"cached": "true"})


def mark_as_run(case: ET.Element, test: str, reason: str) -> ET.Element:
    """`crossrig explain` shows the reason, once for each `test`."""
    return _with_properties(case, {"cached": "false", "reason": f"{test}: {reason}"})


def _unpack(packed: list[Any]) -> ET.Element:
    tag, attributes, text, children = packed
    element = ET.Element(tag, attributes)
    element.text = text
    element.extend(map(_unpack, children))
    return element


def _with_properties(case: ET.Element, values: dict[str, str]) -> ET.Element:
    if (properties := case.find("properties")) is None:
        case.insert(0, properties := ET.Element("properties"))
    for name, value in values.items():
        text = value if value.isprintable() else ascii(value)[1:-1]
        ET.SubElement(properties, "property", name=f"crossrig.{name}", value=text)
    return case
