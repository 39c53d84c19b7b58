"""LiteRT's interpreter as a function from inputs to outputs."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from crossrig_tasks.program_api import Infer

_OPERATOR = re.compile(r"unresolved custom op: (\w+)|builtin opcode '(\w+)'|Node number \d+ \((\w+)\)")


def open_interpreter(path: Path, *, xnnpack: bool, threads: int | None = None) -> Any:
    kernels = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        return Interpreter(str(path), num_threads=threads, experimental_op_resolver_type=kernels)
    except ValueError as error:
        sys.exit(problem(error))


def allocate(interpreter: Any, shapes: Sequence[Sequence[int | str]] = ()) -> None:
    try:
        for one, shape in zip(interpreter.get_input_details(), shapes, strict=False):
            interpreter.resize_tensor_input(one["index"], shape)
        interpreter.allocate_tensors()
    except (RuntimeError, ValueError) as error:
        sys.exit(problem(error))


def as_function(interpreter: Any) -> Infer:
    given = [one["index"] for one in interpreter.get_input_details()]
    made = [one["index"] for one in interpreter.get_output_details()]

    def infer(inputs: Sequence[Any]) -> list[Any]:
        for index, values in zip(given, inputs, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in made]

    return infer


def problem(error: Exception) -> str:
    operator = _OPERATOR.search(str(error))
    what = f"the operator {operator[operator.lastindex or 0]}" if operator else "this model"
    return f"{error}\nLiteRT cannot run {what}."
