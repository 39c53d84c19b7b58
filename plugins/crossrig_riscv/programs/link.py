"""Link a model's kernels, schedule and weights with the harness."""

import argparse
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path

from crossrig_tasks.program_api import call, find_input


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", required=True)
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    kernels, output = find_input(f"{arguments.kernels}/kernels.o").parent, arguments.output.absolute()
    record = json.loads((kernels / "module.json").read_bytes())
    # Zig keeps a copy of each object in its local cache, and does not see that included weights have changed.
    variables = os.environ | {"ZIG_LOCAL_CACHE_DIR": os.environ["TMPDIR"]}
    ours = os.environ["CROSSRIG_PROGRAM"]
    os.chdir(kernels)
    command = [sys.executable, "-m", "ziglang", "cc", *arguments.flag, "-O2", "-static", "-s", f"-I{ours}"]
    call([*command, f"{ours}/harness.c", "schedule.c", "kernels.o", "-o", str(output)], variables=variables)
    record["tools"]["ziglang"] = version("ziglang")
    output.with_name("module.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main()
