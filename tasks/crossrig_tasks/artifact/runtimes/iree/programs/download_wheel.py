"""Fetch IREE's tools from its wheels: those that run modules on another machine, or a whole release for this one."""

import argparse
import os
import shutil
from pathlib import Path

from uv import find_uv_bin

from crossrig_tasks.program_api.iree_tools import DEVICE_TOOLS, TRACY_TOOLS, place_in_wheel
from crossrig_tasks.program_api.subprocesses import call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requirement", help="the runtime's lines of a hashed lock")
    parser.add_argument("--release")
    parser.add_argument("--machine")
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()
    site, pinned = Path(os.environ["TMPDIR"], "site"), Path(os.environ["TMPDIR"], "requirements.txt")
    parts = ["runtime"] if arguments.machine else ["runtime", "compiler"]
    pinned.write_text(arguments.requirement or "\n".join(f"iree-base-{part}=={arguments.release}" for part in parts))
    command = [find_uv_bin(), "pip", "install", "--python", os.environ["CROSSRIG_RUNNER_PYTHON"], "--target", str(site)]
    command += ["--python-version=3.11", "--link-mode=copy", "--only-binary=:all:", "--no-deps", "-r", str(pinned)]
    command += [f"--python-platform={arguments.machine}-manylinux_2_28"] if arguments.machine else []
    call([*command, *(["--require-hashes"] if arguments.requirement else [])], failure="uv could not fetch IREE.")
    if not arguments.machine:
        unneeded = shutil.ignore_patterns("*.py", "*.pyi", "_*")
        shutil.copytree((site / "iree" / place_in_wheel("iree-compile")).parent, arguments.into, ignore=unneeded)
    for name in DEVICE_TOOLS if arguments.machine else (*DEVICE_TOOLS, *TRACY_TOOLS):
        if (found := site / "iree" / place_in_wheel(name)).exists() or name in DEVICE_TOOLS:
            (arguments.into / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(found, arguments.into / name)
    (installed,) = site.glob("iree_base_runtime-*.dist-info")
    (arguments.into / "version").write_text(installed.stem.rpartition("-")[2])


if __name__ == "__main__":
    main()
