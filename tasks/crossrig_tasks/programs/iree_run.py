"""Run a module under iree-run-module, or time it under iree-benchmark-module."""

import json
import os
import resource
import subprocess

from crossrig_tasks.programs import sampling
from crossrig_tasks.programs.inputs import tensors
from crossrig_tasks.programs.iree_tools import announce, call, require_success, tool


def main() -> None:
    parser = sampling.parser(__doc__)
    parser.add_argument("--driver", required=True)
    arguments = parser.parse_args()
    flags = [f"--device={arguments.driver}", f"--module={arguments.module}", "--function=main"]
    flags += [f"--input=@{path}" for path in tensors(arguments.reference, "input")]
    if arguments.outputs:
        os.mkdir(arguments.outputs)
        names = [path.name for path in tensors(arguments.reference, "output")]
        call([tool("iree-run-module"), *flags, *(f"--output=@{arguments.outputs}/{name}" for name in names)])
        return
    command = [
        tool("iree-benchmark-module"),
        *flags,
        "--benchmark_format=json",
        f"--benchmark_repetitions={arguments.repetitions}",
        f"--benchmark_min_time={arguments.min_time}s",
        f"--benchmark_min_warmup_time={arguments.min_time}",
    ]
    announce(command)
    done = subprocess.run(command, stdout=subprocess.PIPE)
    require_success(command, done.returncode)
    sampling.report(json.loads(done.stdout), resource.RUSAGE_CHILDREN, "iree-base-compiler", "iree-base-runtime")


if __name__ == "__main__":
    main()
