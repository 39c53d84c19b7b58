"""The Pythons that this machine has. As a script, it fails unless there are two minor versions."""

import json
import os
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin


def two_pythons():
    """Up to two minor versions, and a PATH on which uv finds them."""
    # pyenv's shims hide the versions that are not active.
    pyenv = sorted(Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser().glob("versions/3.1[1-9].*/bin"))
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if not folder.endswith("/shims")]
    path = os.pathsep.join(map(str, [*others[:1], *pyenv, *others[1:]]))
    command = [find_uv_bin(), "python", "list", "--quiet", "--only-installed", "--output-format=json"]
    listed = json.loads(subprocess.check_output(command, env=os.environ | {"PATH": path}))
    minors = sorted({found["version_parts"]["minor"] for found in listed if found["version_parts"]["major"] == 3})
    return [f"3.{minor}" for minor in minors if minor >= 11][:2], path


if __name__ == "__main__":
    sys.exit(len(two_pythons()[0]) < 2)
