"""Python knows a source by its size and its time to the second, so its bytecode can hide an edit."""

from __future__ import annotations

import os
from contextlib import suppress

from crossrig_tasks.program_api.inputs import input_paths


def discard_stale_bytecode() -> None:
    sources = {os.path.join(os.environ["CROSSRIG_ROOT"], path) for path in input_paths() if path.endswith(".py")}
    for folder in set(map(os.path.dirname, sources)):
        with suppress(OSError):
            for name in os.listdir(f"{folder}/__pycache__"):
                stems = (name[:end] for end, character in enumerate(name) if character == ".")
                for source in sources.intersection(f"{folder}/{stem}.py" for stem in stems):
                    _discard_if_stale(f"{folder}/__pycache__/{name}", source)


def _discard_if_stale(compiled: str, source: str) -> None:
    with suppress(OSError):  # Another task may be doing the same.
        if compiled.endswith(".pyc") and os.stat(source).st_ctime_ns >= os.stat(compiled).st_mtime_ns:
            os.unlink(compiled)
