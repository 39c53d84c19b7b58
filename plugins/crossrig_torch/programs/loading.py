"""Loading a PyTorch model from its files, without running any code that the entry has not allowed."""

import argparse
import json
import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import torch

from crossrig_tasks.program_api import Tensor, input_paths


class Loaded(NamedTuple):
    model: Any
    inputs: Sequence[Tensor]
    """With their dimensions open."""
    is_called_by_name: bool = False


def load(source: Path, arguments: argparse.Namespace) -> Loaded:
    if source.suffix == ".py":
        return _own(source, arguments.function)
    if not (source / "config.json").is_file():
        sys.exit(f"{source.name} has no config.json, which says what model its weights are for.")
    if not any(source.glob("*.safetensors")) and not arguments.allow_pickle:
        sys.exit(f'{source.name} has no weights in safetensors. To load a pickle, set "allow_pickle: true".')
    config = json.loads((source / "config.json").read_bytes())
    return _timm(source, config, arguments) if "pretrained_cfg" in config else _transformers(source, config, arguments)


def _own(path: Path, name: str) -> Loaded:
    sys.path.insert(0, str(path.parent))
    torch.manual_seed(0)  # It is called again for the expected outputs, and its weights may be random.
    if not callable(function := runpy.run_path(str(path)).get(name)):
        sys.exit(f'{path.name} has no function "{name}". Name the one that makes the model as "function".')
    made = function()
    _refuse_undeclared_modules(path.parent)
    if not (isinstance(made, tuple) and len(made) == 2 and isinstance(made[1], dict | tuple | list)):
        sys.exit(f"{name}() must return a torch.nn.Module, and a tuple or a dict of example inputs.")
    model, examples = made
    named = examples if isinstance(examples, dict) else {f"input{at}": one for at, one in enumerate(examples)}
    inputs = []
    for key, example in named.items():
        shape = ["batch" if (at, size) == (0, 1) else size for at, size in enumerate(example.shape)]
        inputs.append(Tensor(key, shape, example.numpy().dtype.name))
    return Loaded(model, inputs, is_called_by_name=named is examples)


def _refuse_undeclared_modules(folder: Path) -> None:
    """A change to one would not export the model again."""
    root, declared = Path(os.environ["CROSSRIG_ROOT"]), set(input_paths())
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if isinstance(module, ModuleType))
    for file in map(Path, filter(None, files)):
        is_ours = any(map(file.is_relative_to, (sys.prefix, sys.base_prefix, os.environ["CROSSRIG_PROGRAM"])))
        if file.is_relative_to(folder) and not is_ours and (name := str(file.relative_to(root))) not in declared:
            sys.exit(f'The model imports {name}. Add that file, or a pattern for it, to its "data".')


def _timm(source: Path, config: Any, arguments: argparse.Namespace) -> Loaded:
    import timm

    channels, *sides = config["pretrained_cfg"]["input_size"]
    model = timm.create_model(f"local-dir:{source}", pretrained=True)
    return Loaded(model, [_image(channels, sides, arguments)])


def _transformers(source: Path, config: Any, arguments: argparse.Namespace) -> Loaded:
    import transformers

    architecture = (config.get("architectures") or ["AutoModel"])[0]
    if config.get("model_type") not in transformers.CONFIG_MAPPING and "auto_map" in config:
        if not arguments.trust_remote_code:
            sys.exit('This model brings its own code. To run it, pin its .py files and set "trust_remote_code: true".')
        architecture = next(
            (auto for auto, own in config["auto_map"].items() if own.endswith(architecture)), "AutoModel"
        )
    kind = transformers.AutoModelForCausalLM if arguments.new_tokens else getattr(transformers, architecture, None)
    # A config can name kernels for attention that are then fetched and run.
    settings = {
        "attn_implementation": "eager",
        "dtype": torch.float32,
        "use_safetensors": not arguments.allow_pickle or None,
    }
    model = (kind or transformers.AutoModel).from_pretrained(
        source, trust_remote_code=arguments.trust_remote_code, local_files_only=True, **settings
    )
    return Loaded(model, _inputs_of(model, source, arguments), is_called_by_name=True)


def _inputs_of(model: Any, source: Path, arguments: argparse.Namespace) -> list[Tensor]:
    config, name = model.config, model.main_input_name
    encoder = getattr(config, "encoder", None) or config
    if name == "input_ids":
        inputs = [Tensor(one, ["batch", "sequence_length"], "int64") for one in ("input_ids", "attention_mask")]
    elif name == "pixel_values":
        inputs = [_image(getattr(encoder, "num_channels", 3), _sides(source, encoder), arguments)]
    elif name == "input_features":
        inputs = [Tensor(name, ["batch", config.num_mel_bins, 2 * config.max_source_positions], "float32")]
    elif name == "input_values":
        inputs = [Tensor(name, ["batch", "samples"], "float32")]
    else:
        sys.exit(f'This model takes "{name}". Write a function that returns it with example inputs.')
    # DETR has a decoder too, but gives it no tokens.
    has_decoder = getattr(config, "is_encoder_decoder", False) and (name == "input_ids" or model.can_generate())
    return [*inputs, *([Tensor("decoder_input_ids", ["batch", 1], "int64")] if has_decoder else [])]


def _sides(source: Path, config: Any) -> Sequence[int]:
    """As the preprocessor crops or resizes them."""
    path = source / "preprocessor_config.json"
    settings = json.loads(path.read_bytes()) if path.exists() else {}
    size = settings.get("crop_size") or settings.get("size") or getattr(config, "image_size", 224)
    if isinstance(size, dict):
        return [size.get(side) or size["shortest_edge"] for side in ("height", "width")]
    return [size, size] if isinstance(size, int) else size


def _image(channels: int, sides: Sequence[int], arguments: argparse.Namespace) -> Tensor:
    is_chosen = "size" in dict(arguments.dimension)
    return Tensor("pixel_values", ["batch", channels, *(["size", "size"] if is_chosen else sides)], "float32")
