"""Write modules and their references as a tar file whose bytes depend on nothing but theirs."""

import argparse
import hashlib
import io
import json
import os
import tarfile
from pathlib import Path
from typing import IO

SCHEMA = 1


def add(archive: tarfile.TarFile, name: str, content: IO[bytes], *, executable: bool = False) -> None:
    member = tarfile.TarInfo(name)  # Its owner and time are zero.
    member.size, member.mode = content.seek(0, os.SEEK_END), 0o755 if executable else 0o644
    content.seek(0)
    archive.addfile(member, content)


def sha256(path: Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--described", required=True, type=json.loads)
    parser.add_argument("--beneath", required=True)
    parser.add_argument("--module", action="append", required=True)
    parser.add_argument("--member", action="append", required=True, help="a file or a folder")
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    root = Path(os.environ["CROSSRIG_ROOT"])
    top = root / arguments.beneath
    paths = {path for member in arguments.member for path in (root / member, *(root / member).rglob("*"))}
    files = dict(sorted((str(path.relative_to(top)), path) for path in paths if path.is_file()))
    modules = {}
    for module in (root / name for name in arguments.module):
        record = module.with_name("module.json")
        modules[str(module.relative_to(top))] = json.loads(record.read_bytes()) if record in paths else {}
    checksums = {name: sha256(path) for name, path in files.items()}
    manifest = {"schema": SCHEMA, **arguments.described, "modules": modules, "files": checksums}
    with tarfile.open(arguments.output, "w", format=tarfile.PAX_FORMAT) as archive:
        add(archive, "manifest.json", io.BytesIO(json.dumps(manifest, indent=2).encode() + b"\n"))
        for name, path in files.items():
            with open(path, "rb") as content:
                add(archive, name, content, executable=bool(path.stat().st_mode & 0o100))
    print(f"{arguments.output} holds {len(modules)} modules. Its SHA-256 is {sha256(Path(arguments.output))}.")


if __name__ == "__main__":
    main()
