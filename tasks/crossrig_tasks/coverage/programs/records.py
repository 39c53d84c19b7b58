"""The one form that all coverage data takes before it is merged. It is a part of gcov's JSON format."""

from __future__ import annotations

import gzip
import json
import os
from pathlib import Path
from typing import Any

FileRecord = dict[str, Any]
"""`file`, relative to the root; `lines`; `functions`; and `digest`, for a file that was only in a build tree."""
RECORDS = "records.json.gz"


def line_record(number: int, count: int, branches: list[int], function: str | None = None) -> dict[str, Any]:
    taken = [{"count": one, "fallthrough": False, "throw": False} for one in branches]
    return {"line_number": number, "count": count, "function_name": function, "branches": taken}


def write_compressed(path: Path, document: object) -> None:
    path.write_bytes(gzip.compress(json.dumps(document).encode(), 1, mtime=0))


def read_compressed(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def task_settings() -> Any:
    return json.loads(Path(os.environ["CROSSRIG_PROGRAM"], "settings.json").read_bytes())
