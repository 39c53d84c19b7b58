"""Copy files of an unpacked archive to where compiling would have put them."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from crossrig_tasks.artifact.archive.programs.pack import sha256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", required=True)
    parser.add_argument("--beneath", required=True)
    parser.add_argument("--member", action="append", required=True, metavar="NAME=SHA256")
    arguments = parser.parse_args()
    root = Path(os.environ["CROSSRIG_ROOT"])
    for name, _, wanted in (text.rpartition("=") for text in arguments.member):
        source, copy = root / arguments.source / name, root / arguments.beneath / name
        if not source.is_file() or sha256(source) != wanted:
            sys.exit(f"{arguments.source}/{name} is not what the archive's manifest says. Unpack the archive again.")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)


if __name__ == "__main__":
    main()
