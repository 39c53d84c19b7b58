"""Verify and time the modules of an archive that `artifact-<target>` made. It needs no compiler and no repository.

The archive is unpacked into a small workspace, whose registry.yaml may then be given "devices" and "measuring".
Arguments after "--" are options of `crossrig run`.

examples:
  crossrig benchmark android.tar
  crossrig benchmark android.tar --into pixel -- --device phone --no-skip
"""

import argparse
import contextlib
import hashlib
import shutil
import tarfile
from pathlib import Path
from typing import IO

import yaml

from crossrig.api import REGISTRY, Plugins, UsageError, load_plugins, remove_path, run_command, write_atomically
from crossrig_tasks.artifact.archive.manifest import MANIFEST, Manifest, read_manifest

_UNPACKED = "archive"
_MARK = "# Written by `crossrig benchmark`, which keeps the keys that you add.\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, metavar="ARCHIVE")
    parser.add_argument("--into", type=Path, metavar="FOLDER", help="the workspace (default: benchmark-<target>)")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    path = arguments.archive
    if not path.is_file():
        raise UsageError(f"{path} is not a file.")
    try:
        with tarfile.open(path) as archive:
            manifest = read_manifest(_member(archive, MANIFEST).read())
            root = arguments.into or Path(f"benchmark-{manifest.target}")
            kept = _earlier_registry(root)
            _write_registry(root, manifest, kept)
            _unpack(archive, manifest, root / _UNPACKED)
    except (tarfile.TarError, EOFError) as error:
        raise UsageError(f"{path} is not a whole archive: {str(error).splitlines()[0].rstrip(':')}.") from None
    except ValueError as problem:
        raise UsageError(f"{path}: its {MANIFEST} {problem}") from None
    print(f"The workspace is {root}, and paths below are relative to it.", flush=True)
    with contextlib.chdir(root):
        argv = ["run", "//...", "--kind=benchmark", f"--target={manifest.target}", *arguments.passed]
        return run_command(load_plugins(Path.cwd()), argv)


def _member(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    with contextlib.suppress(KeyError):
        if (member := archive.getmember(name)).isfile() and (stream := archive.extractfile(member)):
            return stream
    raise tarfile.TarError(f"it has no {name}")


def _earlier_registry(root: Path) -> dict[str, object]:
    if not root.exists() or not any(root.iterdir()):
        return {}
    try:
        # As text, so that `010` and `no` are written back as they were typed.
        earlier = yaml.load((root / REGISTRY).read_bytes(), yaml.BaseLoader) if (root / REGISTRY).is_file() else None
    except yaml.YAMLError as error:
        raise UsageError(f"{root / REGISTRY} cannot be read: {error}") from None
    if not isinstance(earlier, dict) or earlier.get("prebuilt") != _UNPACKED:
        raise UsageError(f"{root} holds other things. Name a new folder with --into.")
    return earlier


def _write_registry(root: Path, manifest: Manifest, kept: dict[str, object]) -> None:
    ours = {"version": 1, "targets": [manifest.target], "prebuilt": _UNPACKED}
    registry = kept | ours | {key: getattr(manifest, key) for key in ("models", "compile_configs", "run_configs")}
    write_atomically(root / REGISTRY, (_MARK + yaml.safe_dump(registry, sort_keys=False)).encode())


def _unpack(archive: tarfile.TarFile, manifest: Manifest, folder: Path) -> None:
    """Only what the manifest names, and the manifest last."""
    remove_path(folder)
    for name, sha256 in [*manifest.files.items(), (MANIFEST, None)]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(folder / name, "w+b") as copy:
            shutil.copyfileobj(_member(archive, name), copy)
            copy.seek(0)
            if sha256 not in (None, hashlib.file_digest(copy, "sha256").hexdigest()):
                raise tarfile.TarError(f"{name} has the wrong checksum")
        (folder / name).chmod(0o755 if archive.getmember(name).mode & 0o100 else 0o644)
