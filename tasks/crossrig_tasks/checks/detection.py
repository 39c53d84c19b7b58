"""Which checks a package is configured for, as `crossrig init` asks."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossrig.api import ancestors
from crossrig_tasks.checks.programs.tool_files import COMPILED, CONFIG_NAMES, FORMATTED, ruff_settings


def configured_checks(
    root: Path, folder: str, files: Iterable[str], build: str | None = None
) -> dict[str, dict[str, Any]]:
    """Each task's keys, by its name. `files` are those beneath the folder, and `build` exports compile commands."""
    endings = {os.path.splitext(path)[1] for path in files}
    found: dict[str, dict[str, Any]] = {}
    if endings.intersection(FORMATTED) and _config_files(root, folder, "clang-format"):
        found["format"] = _using("clang-format")
    if build and endings.intersection(COMPILED) and _config_files(root, folder, "clang-tidy"):
        found["tidy"] = _using("clang-tidy") | {"deps": [build]}
    every = (ruff_settings(path.name, path.read_bytes()) for path in _config_files(root, folder, "ruff"))
    if ".py" in endings and (settings := next((one for one in every if one is not None), None)) is not None:
        found["ruff"] = {"uses": "ruff"}
        if "format" in settings:
            found["ruff-format"] = {"uses": "ruff", "command": "format"}
    return found


def _config_files(root: Path, folder: str, tool: str) -> list[Path]:
    """Nearest first."""
    paths = (root / above / name for above in ancestors(folder) for name in CONFIG_NAMES[tool].settings)
    return [path for path in paths if path.is_file()]


def _using(tool: str) -> dict[str, Any]:
    """Debian and Ubuntu may have the tool only under a name with its version."""
    names = (path.name for folder in os.get_exec_path() for path in Path(folder).glob(f"{tool}-[0-9]*"))
    versions = [int(found[1]) for name in names if (found := re.fullmatch(rf"{tool}-([0-9]+)", name))]
    return {"uses": tool} | ({"program": f"{tool}-{max(versions)}"} if versions and not shutil.which(tool) else {})
