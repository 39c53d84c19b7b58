"""The plugins that a workspace keeps in its own folder."""

import importlib.util
import os
import sys
from pathlib import Path

from crossrig.model.errors import UsageError
from crossrig.plugins.entry_points import EntryPoint

FOLDER = "crossrig_plugins"


def workspace_plugins(root: Path) -> dict[str, EntryPoint]:
    """Each module or package in the folder, by its path."""
    folder = root / FOLDER
    if not folder.is_dir():
        return {}
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    found = {}
    for entry in sorted(os.listdir(folder)):
        if entry.startswith(("_", ".")) or not (entry.endswith(".py") or (folder / entry / "__init__.py").is_file()):
            continue
        name = entry.removesuffix(".py")
        spec = importlib.util.find_spec(name) if name.isidentifier() else None
        if not spec or not (spec.origin or "").startswith(f"{folder}/"):
            problem = "is already a module's name" if spec else "cannot be a module's name"
            raise UsageError(f'The plugin {FOLDER}/{entry} failed to load: "{name}" {problem}. Rename it.')
        found[f"{FOLDER}/{entry}"] = EntryPoint(name)
    return found
