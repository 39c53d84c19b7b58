"""Download one file, and check it against its SHA-256."""

from __future__ import annotations

import argparse
import hashlib
import http.client
import sys
import urllib.request
from pathlib import Path

_SILENT_SECONDS = 60


def download(url: str, destination: Path) -> str:
    digest, done = hashlib.sha256(), 0
    with urllib.request.urlopen(url, timeout=_SILENT_SECONDS) as response, open(destination, "wb") as copy:
        total = response.length
        while chunk := response.read(1 << 22):
            digest.update(chunk)
            done += copy.write(chunk)
            if total:
                print(f"{done / total:.0%} of {total / 1e6:.1f} MB", flush=True)
    if total and done < total:
        raise OSError(f"the connection ended after {done} of {total} bytes")
    return digest.hexdigest()


def download_pinned(url: str, sha256: str, destination: Path, name: str) -> None:
    try:
        if (found := download(url, destination)) == sha256:
            return
        problem = f"it has the wrong checksum.\n  registry.yaml pins  {sha256}\n  the download has    {found}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        problem = f"{error}."
    destination.unlink(missing_ok=True)
    sys.exit(f"Could not download {name}: {problem}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--sha256", required=True)
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()
    arguments.into.parent.mkdir()
    download_pinned(arguments.url, arguments.sha256, arguments.into, arguments.url)


if __name__ == "__main__":
    main()
