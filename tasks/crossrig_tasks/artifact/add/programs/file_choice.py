"""Which files of a repository on Hugging Face make up a model."""

import difflib
import posixpath
import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

COMPANIONS = ("config.json", "preprocessor_config.json", "tokenizer.json")
TORCH = "torch"


def choose_files(
    names: Sequence[str], formats: Mapping[str, str], file: str | None, *, pickles: bool, code: bool
) -> tuple[str, list[str]]:
    """A format, and its files. `formats` are those to choose from, by suffix. A graph is preferred to weights."""
    graphs = [name for name in names if formats.get(posixpath.splitext(name)[1], TORCH) != TORCH]
    companions = [name for name in COMPANIONS if name in names]
    if file and file not in graphs:
        near = difflib.get_close_matches(file, graphs, cutoff=0)
        sys.exit(f'It has no graph "{file}".' + (f" The nearest are {', '.join(near)}." if near else ""))
    usual = [name for name in graphs if posixpath.splitext(posixpath.basename(name))[0] == "model"]
    weights = _matching(names, "model.safetensors*", "model-*.safetensors") if TORCH in formats.values() else []
    if graph := file or next(iter(usual or (graphs if len(graphs) == 1 and not weights else ())), None):
        own = [
            name for name in names if name.startswith(graph) and name.removeprefix(graph)[:5] in ("", "_data", ".data")
        ]
        return formats[posixpath.splitext(graph)[1]], [*own, *companions]
    if not weights and graphs:
        sys.exit("It has several graphs. Choose one with --file:\n  " + "\n  ".join(graphs))
    if (
        not weights
        and TORCH in formats.values()
        and (weights := _matching(names, "pytorch_model*.bin*"))
        and not pickles
    ):
        sys.exit("Its weights are in a pickle, which can run code as it loads. To trust it, pass --allow-pickle.")
    if not weights or "config.json" not in names:
        sys.exit(f"It has no file that ends in {', '.join(formats)}, or no config.json beside its weights.")
    return TORCH, [*weights, *companions, *(_matching(names, "*.py") if code else ())]


def _matching(names: Sequence[str], *patterns: str) -> list[str]:
    return [name for name in names if "/" not in name and any(fnmatchcase(name, one) for one in patterns)]
