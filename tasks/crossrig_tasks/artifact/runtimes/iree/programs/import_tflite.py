"""Turn a TFLite model into MLIR's TOSA dialect, as bytecode: IREE refuses the converter's text."""

import argparse

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.iree_tools import call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, type=find_input)
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    call(["tosa-converter-for-tflite", str(arguments.model), "--bytecode", "-o", arguments.output])


if __name__ == "__main__":
    main()
