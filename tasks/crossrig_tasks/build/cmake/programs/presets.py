"""What a project's build and test presets say.

`cmake --build --preset` and `ctest --preset` work only in the preset's own `binaryDir`, and nothing prints a preset, so
the files are read here. CMake reads the configure preset itself, and reports any mistake in the files.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_MACRO = re.compile(r"\$(p?env|)\{([^}]*)\}")


class Preset(NamedTuple):
    configuration: str | None = None
    environment: dict[str, str] = {}  # noqa: RUF012
    filter: dict[str, dict[str, str]] = {}  # noqa: RUF012


def find_preset(source: Path, configure_preset: str, kind: str) -> Preset:
    """The "build" or "test" preset that goes with a configure preset: that of the same name, or else the only one."""
    files = dict(_files(source, [source / "CMakeUserPresets.json", source / "CMakePresets.json"], set()))
    configure = _resolved(files, "configurePresets").get(configure_preset, {})
    own = {
        name: preset
        for name, preset in _resolved(files, f"{kind}Presets").items()
        if preset.get("configurePreset") == configure_preset and not preset["hidden"]
    }
    if configure_preset not in own and len(own) != 1:
        return Preset()
    preset = own.get(configure_preset) or next(iter(own.values()))
    inherited = configure.get("environment", {}) if preset.get("inheritConfigureEnvironment", True) else {}
    variables = {name: text for name, text in (inherited | preset["environment"]).items() if text is not None}
    macros = _macros(source, preset["file"]) | {"presetName": preset["name"], "generator": configure.get("generator")}
    filters = {
        side: {key: _expand(text, macros, variables) for key, text in keys.items() if key in ("name", "label")}
        for side, keys in preset.get("filter", {}).items()
    }
    environment = {name: _expand(f"$env{{{name}}}", macros, variables) for name in variables}
    return Preset(preset.get("configuration"), environment, filters)


def _files(source: Path, paths: list[Path], seen: set[Path]) -> Iterator[tuple[Path, Any]]:
    for path in map(Path.resolve, paths):
        if path not in seen and path.is_file():
            seen.add(path)
            # Some versions of CMake allow comments.
            text = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/', r"\1", path.read_text("utf-8-sig"))
            try:
                content = json.loads(text)
            except ValueError:
                continue
            yield path, content
            included = [path.parent / _expand(name, _macros(source, path), {}) for name in content.get("include", ())]
            yield from _files(source, included, seen)


def _resolved(files: dict[Path, Any], section: str) -> dict[str, dict[str, Any]]:
    """Each preset, with what it inherits."""
    written = {
        one["name"]: {**one, "file": path} for path, content in files.items() for one in content.get(section, ())
    }

    def resolve(name: str, heirs: tuple[str, ...]) -> dict[str, Any]:
        if name not in written or name in heirs:
            return {}
        preset = {"hidden": False, "environment": {}, **written[name]}
        parents = preset.get("inherits", [])
        for parent in [parents] if isinstance(parents, str) else parents:
            preset = _merged(resolve(parent, (*heirs, name)), preset)
        return preset

    return {name: resolve(name, ()) for name in written}


def _merged(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in child if isinstance(child[key], dict) and isinstance(parent.get(key), dict))
    return parent | child | {key: _merged(parent[key], child[key]) for key in both}


def _macros(source: Path, file: Path) -> dict[str, Any]:
    folders = {"sourceDir": source, "sourceParentDir": source.parent, "sourceDirName": source.name}
    return folders | {"fileDir": file.parent, "hostSystemName": os.uname().sysname, "dollar": "$", "pathListSep": ":"}


def _expand(text: str, macros: dict[str, Any], variables: dict[str, str]) -> str:
    def value(macro: re.Match[str]) -> str:
        scope, name = macro.groups()
        if scope == "env" and name in variables:
            return _expand(variables[name], macros, {key: variables[key] for key in variables if key != name})
        return os.environ.get(name, "") if scope else str(macros.get(name) or "")

    return _MACRO.sub(value, text)
