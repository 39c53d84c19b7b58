"""Installing a build among its task's outputs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig_tasks.program_api.subprocesses import call


def install(tree: Path, config_arguments: Sequence[str], prefix: Path) -> None:
    if prefix.exists():
        sys.exit(f'The build tree has its own "{prefix.name}", which is where "install: true" would install.')
    call(["cmake", "--install", str(tree), *config_arguments, "--prefix", str(prefix)])
