"""Fetch IREE's tools for another machine, from the wheel that the environment's own lock pins."""

import argparse
import os
import shutil
from pathlib import Path

from uv import find_uv_bin

from crossrig_tasks.programs.commands import call
from crossrig_tasks.programs.iree_tools import DEVICE_TOOLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requirement", required=True)
    parser.add_argument("--machine", required=True)
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()
    site, pinned = Path(os.environ["TMPDIR"], "site"), Path(os.environ["TMPDIR"], "requirements.txt")
    pinned.write_text(arguments.requirement)
    command = [find_uv_bin(), "pip", "install", "--python", os.environ["CROSSRIG_RUNNER_PYTHON"], "--target", str(site)]
    command += ["--python-version=3.11", f"--python-platform={arguments.machine}-manylinux_2_28", "--link-mode=copy"]
    call([*command, "--require-hashes", "--no-deps", "-r", str(pinned)], failure="uv could not fetch IREE's wheel.")
    arguments.into.mkdir()
    for name in DEVICE_TOOLS:
        shutil.copy(site / "iree/_runtime_libs" / name, arguments.into)
    (installed,) = site.glob("*.dist-info")
    (arguments.into / "version").write_text(installed.stem.rpartition("-")[2])


if __name__ == "__main__":
    main()
