"""`registry.yaml`: the core's settings, and the sections that plugins own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from crossrig.config.fields import Name, Text
from crossrig.plugins.records import Section

REGISTRY = "registry.yaml"


class Settings(msgspec.Struct, frozen=True):
    version: Literal[1]
    targets: tuple[Name, ...] | None = None
    ignore: tuple[Text, ...] = ()


def read_registry(root: Path, sections: Mapping[str, Section]) -> tuple[Settings, dict[str, Any]]:
    from crossrig.config.convert import Converter
    from crossrig.config.document import read_document

    document, converter = read_document(root, REGISTRY), Converter(REGISTRY)
    if document.empty:
        raise converter.error(1, 'this file is empty. It needs at least the line "version: 1".')
    settings = converter.record(document, Settings, "", beside=sections)
    given = converter.mapping(document, "")
    return settings, {
        name: converter.value(given[name], section.type, name) if name in given else section.default
        for name, section in sections.items()
    }
