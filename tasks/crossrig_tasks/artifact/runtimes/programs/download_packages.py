"""Install the packages of the lock beside this program into a folder, for another machine."""

import argparse
import os

from uv import find_uv_bin

from crossrig_tasks.program_api.subprocesses import call

_PLATFORM = "manylinux_2_35"
"""OpenVINO's wheel for Arm needs a glibc this new."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machine", required=True)
    parser.add_argument("--python", required=True, help="its version")
    parser.add_argument("--into", required=True)
    arguments = parser.parse_args()
    command = [find_uv_bin(), "pip", "install", "--python", os.environ["CROSSRIG_RUNNER_PYTHON"]]
    command += [f"--python-version={arguments.python}", f"--python-platform={arguments.machine}-{_PLATFORM}"]
    command += [f"--target={arguments.into}", "--link-mode=copy", "--only-binary=:all:", "--no-deps"]
    command += ["--require-hashes", "-r", os.path.join(os.environ["CROSSRIG_PROGRAM"], "requirements.txt")]
    call(command, failure=f"uv could not fetch the packages for Python {arguments.python} on {arguments.machine}.")


if __name__ == "__main__":
    main()
