"""Run a model under onnxruntime, or time it."""

import argparse
import difflib
import json
import os
import sys
from pathlib import Path
from typing import Any

import onnxruntime

from crossrig_tasks.artifact.runtimes.onnxruntime.programs.nodes import report_nodes
from crossrig_tasks.program_api.measuring.usage import DUET
from crossrig_tasks.program_api.model_runner import Infer, run_model
from crossrig_tasks.program_api.sampling import sample_parser

_CUDA = "CUDAExecutionProvider"
_BOOLS = {"true": True, "false": False}


def set_option(options: Any, name: str, value: str) -> None:
    """A name with a dot is a config entry. Any other is an attribute of `SessionOptions`."""
    if "." in name:
        options.add_session_config_entry(name, str(int(_BOOLS[value])) if value in _BOOLS else value)
        return
    known = [key for key, member in vars(type(options)).items() if isinstance(member, property)]
    if name not in known:
        near = "".join(f' Did you mean "{one}"?' for one in difflib.get_close_matches(name, known, 1))
        sys.exit(f'onnxruntime has no session option "{name}".{near}')
    kind = type(getattr(options, name))
    choices = _BOOLS if kind is bool else getattr(kind, "__members__", None)
    try:
        setattr(options, name, choices[value] if choices else kind(value))
    except (KeyError, ValueError):
        expected = f"one of {', '.join(choices)}" if choices else "a whole number"
        sys.exit(f'The session option "{name}" must be {expected}, but is "{value}".')


def open_session(arguments: argparse.Namespace) -> Any:
    options, providers = onnxruntime.SessionOptions(), arguments.provider or ["CPUExecutionProvider"]
    options.intra_op_num_threads = arguments.threads or 0
    options.enable_profiling, options.profile_file_prefix = arguments.profile, f"{os.environ['TMPDIR']}/nodes"
    # On one core, a thread that spins only keeps the others from their work.
    for_a_duet = {"session.intra_op.allow_spinning": "0"} if DUET in os.environ else {}
    for name, value in (dict(arguments.option) | for_a_duet).items():
        set_option(options, name, value)
    available = onnxruntime.get_available_providers()
    for name in (name for name in providers if name not in available):
        sys.exit(f'This build of onnxruntime has no provider "{name}". It has {", ".join(available)}.')
    if _CUDA in available:
        onnxruntime.preload_dlls()  # CUDA's libraries are in wheels beside it.
    # TF32 keeps 10 bits of each number, whatever the model says.
    chosen = [(name, {"use_tf32": "0"} if name == _CUDA else {}) for name in providers]
    try:
        session = onnxruntime.InferenceSession(arguments.module, options, providers=chosen, enable_fallback=False)
    except Exception as error:
        sys.exit(f"onnxruntime cannot load this model: {error}")
    for name in (name for name in providers if name not in session.get_providers()):
        sys.exit(f'The provider "{name}" did not start, and onnxruntime would have run the model without it.')
    return session


def main() -> None:
    parser = sample_parser(__doc__)
    parser.add_argument("--provider", action="append")
    parser.add_argument("--profile", action="store_true", help="also report each node's time")
    arguments, sessions = parser.parse_args(), []

    def load() -> Infer:
        sessions.append(session := open_session(arguments))
        names = [wanted.name for wanted in session.get_inputs()]
        return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))

    run_model(arguments, load, {"onnxruntime": onnxruntime.__version__})
    if arguments.profile:
        report_nodes(json.loads(Path(sessions[0].end_profiling()).read_bytes()))


if __name__ == "__main__":
    main()
