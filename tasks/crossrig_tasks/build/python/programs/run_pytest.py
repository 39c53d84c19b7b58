"""Run the pytest of the first `python` on PATH, with as many workers as the task has CPUs."""

from __future__ import annotations

import glob
import os
import sys
from contextlib import suppress
from pathlib import Path

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import accept_shard, become, without_test_protocol


def main(arguments: list[str], *, installed: bool = False) -> None:
    """If the package is `installed`, its folder stays off the path: the sources lack its compiled parts."""
    workers = 1 if "CROSSRIG_INTERACTIVE" in os.environ else int(os.environ["CROSSRIG_CPUS"])
    cache = os.environ["TMPDIR" if os.environ.pop("CROSSRIG_FORGETFUL", "") else "CROSSRIG_SCRATCH"]
    options = ["-n", str(workers if workers > 1 else 0), "-o", f"cache_dir={cache}/pytest"]
    if "XML_OUTPUT_FILE" in os.environ:
        options.append(f"--junitxml={os.environ['XML_OUTPUT_FILE']}")
    _discard_stale_bytecode()
    index, shards = accept_shard()
    variables = without_test_protocol() | {"PYTEST_XDIST_AUTO_NUM_WORKERS": str(workers)}
    if shards > 1:
        path = filter(None, [variables.get("PYTHONPATH"), os.path.join(os.environ["CROSSRIG_PROGRAM"], "plugins")])
        variables |= {
            "PYTHONPATH": os.pathsep.join(path),
            "CROSSRIG_SHARD_INDEX": str(index),
            "CROSSRIG_SHARDS": str(shards),
        }
        options += ["-p", "crossrig_shards"]
    os.environ.clear()
    os.environ.update(variables)
    become([*(["pytest"] if installed else ["python", "-m", "pytest"]), *options, *arguments])


def _discard_stale_bytecode() -> None:
    """Python knows a source by its size and its time to the second, so it can miss an edit."""
    for source in (Path(os.environ["CROSSRIG_ROOT"], path) for path in input_paths() if path.endswith(".py")):
        for compiled in source.parent.glob(f"__pycache__/{glob.escape(source.stem)}.*.pyc"):
            with suppress(OSError):  # Another task may be doing the same.
                if source.stat().st_ctime_ns >= compiled.stat().st_mtime_ns:
                    compiled.unlink()


if __name__ == "__main__":
    main(sys.argv[1:])
