"""From what the user has named to the keys of an entry that say where a model comes from."""

import argparse
import glob
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from crossrig.api import UsageError, escape_glob, hash_file, printable, suggest
from crossrig_tasks.artifact.add.proposal import Companions
from crossrig_tasks.artifact.add.tasks import Pinning

_REPOSITORY = re.compile(r"(?:https://(?:huggingface\.co|hf\.co)/)?(\w[\w.-]*(?:/[\w.-]+)?)/?")
_COPIES = "models"
_CONFIGS = ("config.json", "preprocessor_config.json")


class Source(NamedTuple):
    keys: dict[str, Any]
    companions: Companions = Companions()
    file: Path | None = None
    """Where the user has it, if it is not downloaded."""


def default_name(text: str, formats: Mapping[str, str]) -> str:
    """The last part of its name that says what it is."""
    path = unquote(urlsplit(text).path) if "://" in text else os.path.abspath(text)
    stem, suffix = os.path.splitext(path)
    parts = (stem if suffix in (*formats, ".mlir", ".mlirbc") else path).split("/")
    name = next((part for part in reversed(parts) if part not in ("", "model", "onnx")), "model")
    return re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-_") or "model"


def find_source(
    text: str,
    root: Path,
    name: str,
    formats: Mapping[str, str],
    arguments: argparse.Namespace,
    pin: Callable[[Pinning], Any],
) -> Source:
    """`formats` are by suffix. `pin` runs the task that downloads."""
    repository = None if os.path.exists(text) or os.path.splitext(text)[1] in formats else _REPOSITORY.fullmatch(text)
    if repository:
        return _repository(repository[1], formats, arguments, pin)
    if arguments.file or arguments.revision:
        raise UsageError("--file and --revision are for a repository on Hugging Face.")
    if re.match("https?://", text):
        if "@" in urlsplit(text).netloc:
            raise UsageError("The address has a user or a password in it, which would be written to the registry.")
        keys = {"url": text, "format": _format_of(urlsplit(text).path, formats, arguments)}
        return Source(keys | pin(Pinning(True, (f"--url={text}",))))
    if not os.path.exists(text):
        beside = map(str, Path(text).parent.glob("*"))
        raise UsageError(f"{text} is not a file, an address, or a name on Hugging Face.{suggest(text, list(beside))}")
    return _local(Path(text), root, name, formats, arguments)


def _repository(
    repository: str, formats: Mapping[str, str], arguments: argparse.Namespace, pin: Callable[[Pinning], Any]
) -> Source:
    wanted = {suffix: name for suffix, name in formats.items() if arguments.format in (None, name)}
    flags = [f"--{key}={value}" for key in ("revision", "file") if (value := getattr(arguments, key))]
    flags += [f"--{key.replace('_', '-')}" for key in ("allow_pickle", "trust_remote_code") if getattr(arguments, key)]
    found = pin(Pinning(False, (f"--repository={repository}", f"--formats={json.dumps(wanted)}", *flags)))
    config, preprocessor = (_settings(name, found.get(name, "{}")) for name in _CONFIGS)
    keys = {"huggingface": repository, **{key: found[key] for key in ("revision", "format", "files")}}
    return Source(keys, Companions(config, preprocessor, "tokenizer.json" in found["files"]))


def _local(path: Path, root: Path, name: str, formats: Mapping[str, str], arguments: argparse.Namespace) -> Source:
    graphs = (path / name for name in ("model.onnx", "onnx/model.onnx") if arguments.format in (None, "onnx"))
    path = next(filter(Path.is_file, graphs), path)
    if path.is_dir() and not (path / "config.json").is_file():
        raise UsageError(f"{path} is a folder with no config.json. Name the model's file.")
    format_name = arguments.format or "torch" if path.is_dir() else _format_of(path.name, formats, arguments)
    path = Path(os.path.abspath(path))
    # Repositories keep their graphs in `onnx/`, beneath their tokenizers.
    folder = path if path.is_dir() else path.parent.parent if path.parent.name == "onnx" else path.parent
    beside = {one: folder / one for one in (*_CONFIGS, "tokenizer.json") if (folder / one).is_file()}
    config, preprocessor = (_settings(one, beside[one].read_bytes()) if one in beside else {} for one in _CONFIGS)
    settings = "config.json" if "pretrained_cfg" in config else "preprocessor_config.json"
    files = {"path": path, "tokenizer": beside.get("tokenizer.json"), "preprocessor": beside.get(settings)}
    keys = {key: _inside(root, name, file, path) for key, file in files.items() if file}
    return Source(
        {"path": keys["path"], "format": format_name} | keys,
        Companions(config, preprocessor, "tokenizer" in keys),
        path,
    )


def data_of(source: Source, names: Iterable[str], root: Path, name: str) -> dict[str, list[str]]:
    """The key `data`, for the files that a graph names and that its `path` does not stand for."""
    if not (graph := source.file):
        return {}
    beside = (graph.parent / one for one in names if "/" not in one and not one.startswith(graph.name))
    data = [escape_glob(_inside(root, name, file, graph)) for file in beside]
    return {"data": data} if data else {}


def _format_of(path: str, formats: Mapping[str, str], arguments: argparse.Namespace) -> str:
    if not (name := arguments.format or formats.get(os.path.splitext(path)[1])):
        raise UsageError(f"The name {os.path.basename(path)} does not say what format it is in. Pass --format.")
    return str(name)


def _settings(name: str, text: str | bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise UsageError(f"The model's {name} is not a JSON object: {error}") from None


def _inside(root: Path, name: str, path: Path, model: Path) -> str:
    """Its path from the root. A task reads only the workspace, so what lies outside is copied in."""
    if (real := path.parent.resolve() / path.name).is_relative_to(root):
        return real.relative_to(root).as_posix()
    into, start = root / _COPIES / name, model if model.is_dir() else path.parent
    files = path.glob("*") if path.is_dir() else path.parent.glob(f"{glob.escape(path.name)}*")
    for file in sorted(filter(Path.is_file, files)):
        if not (copy := into / file.name).exists():
            into.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
            print(printable(f"Copied {file.name} to {os.path.relpath(copy)}"))
        elif hash_file(copy) != hash_file(file):
            raise UsageError(f"{os.path.relpath(copy)} is another file than {file}. Choose another --name.")
    return (into / path.relative_to(start)).relative_to(root).as_posix()
