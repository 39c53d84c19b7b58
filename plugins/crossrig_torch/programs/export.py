"""Export a PyTorch model to ONNX, or run it for its expected outputs."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from crossrig_tasks.program_api import import_parser, save_outputs, with_sizes
from crossrig_torch.programs.loading import Loaded, load

_OPSET = 18
_MOST_BYTES = 2_000_000_000
"""A file of protobuf holds at most 2 GiB."""


class Flat(torch.nn.Module):  # type: ignore[misc]
    """Takes tensors by place, and gives a tuple of them."""

    def __init__(self, loaded: Loaded) -> None:
        super().__init__()
        self.model, self._names = loaded.model, [one.name for one in loaded.inputs] * loaded.is_called_by_name

    def forward(self, inputs: Sequence[Any]) -> tuple[Any, ...]:
        output = self.model(**dict(zip(self._names, inputs, strict=True))) if self._names else self.model(*inputs)
        parts = output.values() if isinstance(output, Mapping) else output if isinstance(output, Sequence) else [output]
        return tuple(part for part in parts if isinstance(part, torch.Tensor))


def export_settings(loaded: Loaded, arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `torch.onnx.export`. It takes a size below 2 for a fixed one."""
    examples, open_sizes = [], []
    for tensor, sized in zip(loaded.inputs, with_sizes(loaded.inputs, arguments), strict=True):
        names = {at: size for at, size in enumerate(tensor.shape) if isinstance(size, str) and arguments.dynamic}
        shape = [max(int(size), 2) if at in names else size for at, size in enumerate(sized.shape)]
        examples.append(torch.ones(shape, dtype=getattr(torch, tensor.dtype)))
        open_sizes.append(names)
    return {
        "model": Flat(loaded).eval(),
        "args": (examples,),
        "input_names": [one.name for one in loaded.inputs],
        "dynamic_shapes": (open_sizes,) if arguments.dynamic else None,
    }


def export(loaded: Loaded, arguments: argparse.Namespace) -> None:
    if (size := sum(one.nbytes for one in loaded.model.parameters())) > _MOST_BYTES:
        sys.exit(f"Its weights take {size / 1e9:.1f} GB, and the limit is {_MOST_BYTES / 1e9:.0f} GB.")
    if arguments.new_tokens:
        from crossrig_torch.programs import language_models

        settings = language_models.export_settings(loaded.model)
    else:
        settings = export_settings(loaded, arguments)
    exported = torch.onnx.export(**settings, opset_version=_OPSET, verbose=False)
    graph = exported.model.graph
    graph.name = "main"
    for part in (graph, *graph.all_nodes()):
        part.metadata_props.clear()  # They hold stack traces, with this machine's paths.
    exported.save(arguments.output, external_data=False)


def infer(loaded: Loaded, arguments: argparse.Namespace, arrays: Sequence[Any]) -> list[Any]:
    inputs = list(map(torch.from_numpy, arrays))
    if arguments.new_tokens:
        from crossrig_torch.programs.language_models import greedy_tokens

        return [greedy_tokens(loaded.model, inputs[0], arguments.new_tokens).numpy()]
    return [output.numpy() for output in Flat(loaded)(inputs)]


def main() -> None:
    parser = import_parser(__doc__)
    parser.add_argument("--source", required=True, help="a folder or a .py file, from the root")
    parser.add_argument("--function", required=True)
    parser.add_argument("--trust-remote-code", action="store_true")
    parser.add_argument("--allow-pickle", action="store_true")
    arguments = parser.parse_args()
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HOME=os.environ["TMPDIR"])
    sys.dont_write_bytecode = True
    loaded = load(Path(os.environ["CROSSRIG_ROOT"], arguments.source), arguments)
    loaded.model.eval()
    with torch.no_grad():
        if arguments.outputs:
            save_outputs(arguments, lambda arrays: infer(loaded, arguments, arrays))
        else:
            export(loaded, arguments)


if __name__ == "__main__":
    main()
