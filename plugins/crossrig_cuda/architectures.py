"""Which CUDA architecture to compile for. As a program, it writes the flag for its task's GPU."""

import argparse
from pathlib import Path

from crossrig_tasks.program_api import GPU_ARCHITECTURE, given_route

WITHOUT_A_GPU = "sm_80"
_COMPILABLE = (60, 70, 72, 75, 80, 86, 87, 89, 120, 121)
"""By IREE 3.14, which lacks sm_90 and sm_100."""


def flag_for(architecture: str) -> str:
    """A module holds PTX, which the driver compiles for any later GPU too."""
    number = int(architecture.removeprefix("sm_"))
    return f"--iree-cuda-target=sm_{max((known for known in _COMPILABLE if known <= number), default=number)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", required=True, type=Path)
    found = given_route().facts.get(GPU_ARCHITECTURE)
    flag = flag_for(found or WITHOUT_A_GPU)
    print(f"The GPU is an {found}" if found else "There is no usable GPU", f"so modules get {flag}.", sep=", ")
    parser.parse_args().output.write_text(flag + "\n")


if __name__ == "__main__":
    main()
