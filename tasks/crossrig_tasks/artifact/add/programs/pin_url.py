"""Download one file, and write its SHA-256 as JSON."""

from __future__ import annotations

import argparse
import http.client
import json
import os
import sys
from pathlib import Path

from crossrig_tasks.artifact.programs.download_url import download


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    try:
        sha256 = download(arguments.url, Path(os.environ["TMPDIR"], "model"))
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(f"Could not download {arguments.url}: {error}.")
    arguments.output.write_text(json.dumps({"sha256": sha256}))


if __name__ == "__main__":
    main()
