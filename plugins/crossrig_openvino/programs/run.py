"""Run a model under OpenVINO, or time it."""

import argparse
import re
import sys

import openvino

from crossrig_tasks.program_api import Infer, run_model, sample_parser

_OPERATOR = re.compile(r"(?:No translator found for|No conversion rule found for operations:) (.+?)(?: node\.)?$", re.M)


def load(arguments: argparse.Namespace) -> Infer:
    # Without the second, it computes in 16 bits on a CPU that has those, whatever the model says.
    properties = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", **dict(arguments.option)}
    properties |= {"INFERENCE_NUM_THREADS": arguments.threads} if arguments.threads else {}
    try:
        request = openvino.Core().compile_model(arguments.module, "CPU", properties).create_infer_request()
    except RuntimeError as error:
        print(error, file=sys.stderr)
        operator = _OPERATOR.search(str(error))
        sys.exit(f"OpenVINO cannot compile {f'the operator {operator[1]}' if operator else 'it with these options'}.")
    return lambda inputs: request.infer(list(inputs), share_inputs=True).to_tuple()


def main() -> None:
    arguments = sample_parser(__doc__).parse_args()
    run_model(arguments, lambda: load(arguments), {"openvino": openvino.__version__.partition("-")[0]})


if __name__ == "__main__":
    main()
