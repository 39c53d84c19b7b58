"""Turn a TFLite model into MLIR's TOSA dialect, as bytecode: IREE refuses the converter's text."""

import argparse
import shutil
import sys

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.iree_tools import call

_CONVERTER = "tosa-converter-for-tflite"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, type=find_input)
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    if not shutil.which(_CONVERTER):
        sys.exit(f"{_CONVERTER} has no build for Python 3.14 or later. Run this in a container, or under Python 3.13.")
    call([_CONVERTER, str(arguments.model), "--bytecode", "-o", arguments.output])


if __name__ == "__main__":
    main()
