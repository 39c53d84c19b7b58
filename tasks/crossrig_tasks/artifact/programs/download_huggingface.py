"""Download files from Hugging Face into a folder, and check each against its SHA-256."""

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

import huggingface_hub
from huggingface_hub import errors

_MEANINGS = {
    errors.GatedRepoError: "it is gated. Accept its terms on its page, and set HF_TOKEN to a token of that account.",
    errors.RepositoryNotFoundError: "there is no such model, or it is private and HF_TOKEN gives no access to it.",
    errors.RevisionNotFoundError: "it has no such revision.",
}


class DownloadProgress:
    """Stands in for tqdm, and prints lines from which the runner draws a bar."""

    def __init__(self, *, desc: str = "", total: int | None = None, initial: int = 0, **_: Any) -> None:
        self._name, self._total, self._done = desc, total, initial

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, size: int) -> None:
        self._done += size
        if self._total:
            print(f"{self._name} {self._done / self._total:.0%} of {self._total / 1e6:.1f} MB", flush=True)


def fetch(repository: str, revision: str, name: str, sha256: str, destination: Path) -> None:
    known = huggingface_hub.try_to_load_from_cache(repository, name, revision=revision)
    destination.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(known, str) and digest_of(known) == sha256:
        print(f"{name} is already in the Hugging Face cache.")
        shutil.copyfile(known, destination)
        return
    # Not into the user's Hugging Face cache: a bad download there would be handed back to every later run.
    with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        try:
            path = huggingface_hub.hf_hub_download(
                repository, name, revision=revision, local_dir=folder, force_download=True, tqdm_class=DownloadProgress
            )
        except Exception as error:
            sys.exit(f"Could not download {name} from {repository}: {explain(error)}")
        if (found := digest_of(path)) != sha256:
            sys.exit(
                f"{name} from {repository} has the wrong checksum, and was discarded.\n"
                f"  registry.yaml pins  {sha256}\n  the download has    {found}"
            )
        os.replace(path, destination)


def digest_of(path: str) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def explain(error: BaseException) -> str:
    """The client wraps a refused connection or a bad certificate in general advice; the root says which."""
    chain = [error]
    while cause := chain[-1].__cause__:
        chain.append(cause)
    for kind, meaning in _MEANINGS.items():
        if any(isinstance(one, kind) for one in chain):
            return meaning
    root = chain[-1]
    return f"{type(root).__name__}: {root}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repository", required=True)
    parser.add_argument("--revision", required=True)
    parser.add_argument("--into", required=True, type=Path)
    parser.add_argument("--file", action="append", required=True, metavar="NAME=SHA256")
    arguments = parser.parse_args()
    for pin in arguments.file:
        name, _, sha256 = pin.rpartition("=")
        fetch(arguments.repository, arguments.revision, name, sha256, arguments.into / name)


if __name__ == "__main__":
    main()
