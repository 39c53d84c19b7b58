"""lit itself, with each suite's temporary files in scratch, and the launcher's variables in its tests."""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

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
    return [python, "-I", "-B", "-u", os.environ["CROSSRIG_PROGRAM"], __name__, str(folder / "map.json")]


def adapt(config: Any, path: str, variables: Mapping[str, str]) -> None:
    """A generated suite may hold one that is not, whose tests would run among the sources."""
    config.environment.update({**variables, "PYTHONDONTWRITEBYTECODE": "1"})
    root, scratch = Path(os.environ["CROSSRIG_ROOT"]), Path(os.environ["CROSSRIG_SCRATCH"])
    folder = Path(os.path.abspath(config.test_exec_root or os.path.dirname(path)))
    if folder.is_relative_to(root) and not folder.is_relative_to(scratch):
        config.test_exec_root = str(scratch / "temporary" / folder.relative_to(root))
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
