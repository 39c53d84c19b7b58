"""Check that a uv.lock still says what its projects ask for."""

import os
import sys
from pathlib import Path

from uv import find_uv_bin

from crossrig_tasks.program_api.subprocesses import call


def main() -> None:
    lock, output = sys.argv[1:]
    project = Path(os.environ["CROSSRIG_ROOT"], lock).parent
    command = [find_uv_bin(), "lock", "--check", "--project", str(project), "--python", os.environ["CROSSRIG_PYTHON"]]
    call(command, failure=f"{lock} is stale, or cannot be checked. Run `uv lock` in its folder.")
    Path(".gitignore").write_text("*\n")
    Path(output).touch()


if __name__ == "__main__":
    main()
