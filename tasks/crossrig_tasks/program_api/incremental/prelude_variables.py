"""What a task's prelude has done to its variables. The prelude may read inputs, and it runs before the recorder."""

from __future__ import annotations

import functools
import os
import subprocess
from pathlib import Path


@functools.cache
def prelude_variables() -> str:
    """The lines of `export -p` that differ from those which the runner's shell wrote before the prelude."""
    if "TEST_TMPDIR" not in os.environ or not (path := Path(os.environ["TEST_TMPDIR"], "before-prelude")).exists():
        return ""
    before = path.read_bytes().splitlines()
    path.unlink()
    after = subprocess.run(["sh", "-c", "export -p"], stdout=subprocess.PIPE, check=True).stdout.splitlines()
    added, removed = [line for line in after if line not in before], [line for line in before if line not in after]
    return os.fsdecode(b"\n".join([*added, b"", *removed])).replace(os.environ["CROSSRIG_PROGRAM"], "")
