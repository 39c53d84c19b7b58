"""`registry.yaml`: the core's settings, and the sections that plugins own."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from crossrig.config.fields import Name, Text
from crossrig.config.root import REGISTRY
from crossrig.model.extensions import Section
from crossrig.plugins.loading import Plugins

if TYPE_CHECKING:
    from crossrig.config.templates import Template


class Preset(msgspec.Struct, frozen=True):
    """Plugins add tasks of their own to it, through `Task.presets`."""

    description: str = ""
    tasks: tuple[Text, ...] = ()


class Settings(msgspec.Struct, frozen=True):
    version: Literal[1]
    targets: tuple[Name, ...] | None = None
    ignore: tuple[Text, ...] = ()
    presets: dict[Name, Preset] = {}


class Registry(NamedTuple):
    settings: Settings
    templates: "dict[str, Template]"
    sections: dict[str, Any]


def read_registry(root: Path, sections: Mapping[str, Section]) -> Registry:
    from crossrig.config.convert import Converter
    from crossrig.config.templates import read_templates
    from crossrig.config.yaml_tree import read_document

    document, converter = read_document(root, REGISTRY), Converter(REGISTRY)
    if document.empty:
        raise converter.error(1, 'this file is empty. It needs at least the line "version: 1".')
    settings = converter.record(document, Settings, "", beside=[*sections, "templates"])
    given = converter.mapping(document, "")
    return Registry(
        settings,
        read_templates(converter, given["templates"]) if "templates" in given else {},
        {
            name: converter.value(given[name], section.type, name) if name in given else section.default
            for name, section in sections.items()
        },
    )


def read_sections(root: Path, plugins: Plugins) -> dict[str, Any]:
    """The plugins' sections of a workspace's `registry.yaml`, by name. It plans nothing."""
    return read_registry(root, plugins.sections).sections
