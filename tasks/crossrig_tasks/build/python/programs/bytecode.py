"""Python knows a source by its size and its time to the second, so its bytecode can hide an edit."""

from __future__ import annotations

import glob
import os
from contextlib import suppress
from pathlib import Path

from crossrig_tasks.program_api.inputs import input_paths


def discard_stale_bytecode() -> None:
    for source in (Path(os.environ["CROSSRIG_ROOT"], path) for path in input_paths() if path.endswith(".py")):
        for compiled in source.parent.glob(f"__pycache__/{glob.escape(source.stem)}.*.pyc"):
            with suppress(OSError):  # Another task may be doing the same.
                if source.stat().st_ctime_ns >= compiled.stat().st_mtime_ns:
                    compiled.unlink()
