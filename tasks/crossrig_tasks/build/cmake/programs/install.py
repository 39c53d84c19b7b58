"""Installing a build among its task's outputs."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig_tasks.program_api.installation import installing
from crossrig_tasks.program_api.subprocesses import call


def install(tree: Path, config_arguments: Sequence[str], prefix: Path) -> None:
    if (tree / prefix.name).exists():
        sys.exit(f'The build tree has its own "{prefix.name}", which is where "install: true" would install.')
    cache = os.fsdecode((tree / "CMakeCache.txt").read_bytes())
    configured = re.search(r"^CMAKE_INSTALL_PREFIX:\w+=(.*)$", cache, re.MULTILINE)
    with installing(prefix, configured[1] if configured else "/usr/local") as staging:
        command = ["cmake", "--install", str(tree), *config_arguments, "--prefix", str(prefix)]
        call(command, variables={**os.environ, "DESTDIR": staging})
