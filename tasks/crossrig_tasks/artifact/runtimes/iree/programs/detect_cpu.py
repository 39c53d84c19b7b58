"""Write the flags that mean "compile for this CPU" on any machine: its name and features, as LLVM finds them."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from crossrig_tasks.program_api.iree_tools import tool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    command = [
        tool("iree-compile"),
        "-",
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--compile-to=preprocessing",
    ]
    said = subprocess.run(command, input="module {}", stdout=subprocess.PIPE, text=True, check=True).stdout
    found = re.search(r'\bcpu = "([^"]+)", cpu_features = "([^"]*)"', said)
    if not found:
        sys.exit(f"iree-compile did not name this CPU. It printed:\n{said}")
    # The list starts with what such a CPU usually has; later entries say what this one has, and overrule them.
    last = {feature[1:]: feature for feature in found[2].split(",")}
    features = ",".join(sorted(last.values()))
    arguments.output.write_text(
        f"--iree-llvmcpu-target-cpu={found[1]}\n--iree-llvmcpu-target-cpu-features={features}\n"
    )
    print(f"This CPU is a {found[1]}.")


if __name__ == "__main__":
    main()
