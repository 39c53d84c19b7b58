"""Install the pinned coverage.py into a folder, with the compiled tracer that fits the task's Python."""

import os
import re
import shutil
import sys
from pathlib import Path

from uv import find_uv_bin

from crossrig_tasks.program_api.subprocesses import call


def main() -> None:
    pins = re.split(r"\n(?=\w)", Path(os.environ["CROSSRIG_PROGRAM"], "requirements.txt").read_text())
    requirements, target = Path(os.environ["TMPDIR"], "requirements.txt"), Path(os.environ["TMPDIR"], "installed")
    requirements.write_text(next(pin for pin in pins if pin.startswith("coverage==")))
    command = [find_uv_bin(), "pip", "install", "--python", os.environ["CROSSRIG_PYTHON"], "--target", str(target)]
    failure = "uv could not install coverage.py, which needs Python 3.9 or newer."
    call([*command, "--no-deps", "--require-hashes", "-r", str(requirements)], failure=failure)
    shutil.copytree(target / "coverage", Path(sys.argv[1], "coverage"))  # Its scripts hold this machine's paths.


if __name__ == "__main__":
    main()
