"""Build a project's wheel from a copy of the task's inputs, so that nothing else gets in and nothing is left behind."""

import os
import shutil
import sys
from pathlib import Path

from uv import find_uv_bin

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import call


def main() -> None:
    project, output = sys.argv[1:]
    root, copy = Path(os.environ["CROSSRIG_ROOT"]), Path(os.environ["TMPDIR"], "sources")
    for path in input_paths():
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        if (root / path).is_file():
            shutil.copy(root / path, copy / path)
    # With a fixed date, the same sources give the same wheel, and what depends on it stays cached.
    variables = {"SOURCE_DATE_EPOCH": "315532800", **os.environ}
    if not (copy / project / "PKG-INFO").exists():
        variables.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", "0")  # git's state is not keyed, so it is not there.
    command = [find_uv_bin(), "build", "--wheel", "--python", os.environ["CROSSRIG_PYTHON"], "--no-sources"]
    Path(".gitignore").write_text("*\n")  # This folder is under build/, which the workspace may not ignore.
    failure = (
        "The wheel is built from a copy of the project's folder, without the files that git ignores. "
        f"If the build lacks a file, add it to {os.path.join(project, 'pyproject.toml')}:\n"
        '[tool.crossrig.wheel]\ninputs = ["//path/from/the/root"]'
    )
    call([*command, "--out-dir", output, str(copy / project)], variables=variables, failure=failure)


if __name__ == "__main__":
    main()
