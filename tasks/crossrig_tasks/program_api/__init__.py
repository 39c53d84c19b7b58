"""The public API for task programs, which run where crossrig is not installed.

It imports only the standard library, and is sent along with any program that imports it.
"""

from crossrig_tasks.program_api.file_formats import require_format
from crossrig_tasks.program_api.importing import Tensor, import_parser, save_outputs, with_sizes, write_signature
from crossrig_tasks.program_api.inputs import find_input, find_tensors, input_paths
from crossrig_tasks.program_api.iree_compiler import IreeCompiler
from crossrig_tasks.program_api.iree_tools import require_success
from crossrig_tasks.program_api.metrics import report_metrics
from crossrig_tasks.program_api.model_runner import Infer, run_model
from crossrig_tasks.program_api.profiles import Frame, StackSample, refuse_profile, report_profile
from crossrig_tasks.program_api.sampling import report_sample, sample_parser
from crossrig_tasks.program_api.subprocesses import call, wrapped_command
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.cooling import wait_until_cool
from crossrig_tasks.program_api.transport.route import (
    GPU_ARCHITECTURE,
    GPU_NAME,
    GPU_UUID,
    DeviceFault,
    Mismatch,
    Route,
    Transport,
    given_route,
)

__all__ = [  # noqa: RUF022
    # Inputs
    "find_input",
    "find_tensors",
    "input_paths",
    # Commands and reports
    "call",
    "require_success",
    "report_metrics",
    # Devices
    "connect_to_device",
    "Connection",
    "wait_until_cool",
    "given_route",
    "Route",
    "Transport",
    "GPU_ARCHITECTURE",
    "GPU_NAME",
    "GPU_UUID",
    "DeviceFault",
    "Mismatch",
    # Toolchains
    "sample_parser",
    "run_model",
    "Infer",
    "report_sample",
    "IreeCompiler",
    # Importers
    "import_parser",
    "require_format",
    "Tensor",
    "with_sizes",
    "write_signature",
    "save_outputs",
    # Profilers
    "wrapped_command",
    "report_profile",
    "refuse_profile",
    "StackSample",
    "Frame",
]
