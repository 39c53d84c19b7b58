"""lit itself, with each suite's temporary files in scratch, and the launcher's variables in its tests."""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.testing.lit.programs.config_names import CONFIGS

_NOT_LINKED = {*CONFIGS, "Output", ".lit_test_times.txt"}
"""lit would take a config for another suite's, and write through a link to what a run by hand has left."""
_WRAPPER = """from crossrig_tasks.testing.lit.programs.driver import adapt
lit_config.load_config(config, {path!r})
adapt(config, {path!r}, {variables!r})
"""


def driver_command(folder: Path, configs: Sequence[Path], variables: Mapping[str, str]) -> list[str]:
    """It takes lit's arguments. lit's `config_map` has it load a wrapper, in `folder`, in place of each config."""
    folder.mkdir(exist_ok=True)
    wrappers: dict[str, str] = {}
    for at, path in enumerate(configs):
        wrapper = folder / f"{at}.py"
        wrapper.write_text(_WRAPPER.format(path=str(path), variables=dict(variables)), "utf-8")
        wrappers |= dict.fromkeys((str(path), str(path.resolve())), str(wrapper))
    (folder / "map.json").write_text(json.dumps(wrappers))
    venv = os.environ.get("VIRTUAL_ENV")
    python = f"{venv}/bin/python" if venv else "python3"
    return [python, "-I", "-B", os.environ["CROSSRIG_PROGRAM"], __name__, str(folder / "map.json")]


def adapt(config: Any, path: str, variables: Mapping[str, str]) -> None:
    """Tests that would run among the sources run among links to them."""
    config.environment.update(variables, PYTHONDONTWRITEBYTECODE="1")
    root, scratch = Path(os.environ["CROSSRIG_ROOT"]), Path(os.environ["CROSSRIG_SCRATCH"])
    folder = Path(os.path.abspath(config.test_exec_root or os.path.dirname(path)))
    if folder.is_relative_to(scratch) or not folder.is_relative_to(root):
        return
    if not (links := scratch / "sources").exists():
        for name in (name for name in input_paths() if _NOT_LINKED.isdisjoint(name.split("/"))):
            (links / name).parent.mkdir(parents=True, exist_ok=True)
            (links / name).symlink_to(root / name)
    config.test_exec_root = str(links / folder.relative_to(root))
    os.makedirs(config.test_exec_root, exist_ok=True)


def main() -> None:
    sys.path += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    try:
        import lit.main
    except ImportError:
        sys.exit('This task\'s image has no Python package "lit". Add it to the recipe, or build on "crossrig/lit".')
    multiprocessing.set_start_method("fork")  # A new interpreter would lack what the configs have put on sys.path.
    lit.main.main({"config_map": json.loads(Path(sys.argv.pop(1)).read_bytes())})


if __name__ == "__main__":
    main()
