"""Which folders Cargo reads for a package. Planning runs no tool, so this reads the manifests; a build checks it."""

import posixpath
import tomllib
from collections.abc import Iterator
from typing import Any

from crossrig.api import PlanContext, ancestors, is_within, join_path

MANIFEST = "Cargo.toml"
CONFIGS = (".cargo/config.toml", ".cargo/config")


def cargo_folders(folder: str, context: PlanContext) -> list[str]:
    """Its Cargo workspace, and those of its path dependencies and patches."""
    found = [folder]
    for above in ancestors(folder):
        for config in (_table(join_path(above, name), context) for name in CONFIGS):
            found += _within_root(above, [*_paths(config.get("patch")), *_texts(config.get("paths"))])
    for one in found:
        manifest = _table(join_path(one, MANIFEST), context)
        tables = [table for key, table in manifest.items() if key not in ("package", "lib")]
        named = [*_paths(tables), *_texts([_section(manifest, "package").get("workspace")])]
        more = [*_within_root(one, named), *_members(one, manifest, context), *_workspace_above(one, context)]
        found += (other for other in dict.fromkeys(more) if other not in found)
    return [one for one in dict.fromkeys(found) if context.consult(join_path(one, MANIFEST))]


def _workspace_above(folder: str, context: PlanContext) -> Iterator[str]:
    for above in ancestors(folder):
        if "workspace" in (manifest := _table(join_path(above, MANIFEST), context)):
            excluded = _within_root(above, _texts(_section(manifest, "workspace").get("exclude")))
            if not any(is_within(folder, one) for one in excluded):
                yield above
                return


def _members(folder: str, manifest: dict[str, Any], context: PlanContext) -> Iterator[str]:
    for pattern in _within_root(folder, _texts(_section(manifest, "workspace").get("members"))):
        for path in sorted(context.root.glob(join_path(pattern, MANIFEST))):
            yield posixpath.dirname(path.relative_to(context.root).as_posix())


def _paths(value: object) -> Iterator[str]:
    """Every `path` in these tables. One that is not a dependency's leads to no manifest, and is dropped for that."""
    if isinstance(value, dict):
        yield from _texts([value.get("path")])
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _paths(inner)


def _within_root(folder: str, paths: list[str]) -> list[str]:
    joined = (posixpath.normpath(posixpath.join(folder, path)) for path in paths)
    return ["" if path == "." else path for path in joined if path.partition("/")[0] not in ("", "..")]


def _table(path: str, context: PlanContext) -> dict[str, Any]:
    """Cargo says what is wrong with a broken one."""
    try:
        return tomllib.loads((context.read(path) or b"").decode())
    except ValueError:
        return {}


def _section(table: dict[str, Any], name: str) -> dict[str, Any]:
    return found if isinstance(found := table.get(name), dict) else {}


def _texts(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []
