"""Run a nox session. nox exits 0 when it skips one, which must not be cached as a pass."""

import json
import os
import sys
from pathlib import Path

from crossrig_tasks.program_api.subprocesses import call


def main() -> None:
    noxfile, session, *passed = sys.argv[1:]
    folder = Path(os.environ["TMPDIR"])
    command = [sys.executable, "-P", "-m", "nox", "--noxfile", noxfile, "--session", session]
    command += [
        "--error-on-missing-interpreters",
        "--envdir",
        str(folder / "nox"),
        "--report",
        str(folder / "nox.json"),
    ]
    call([*command, "--", *passed], variables=os.environ | {"CROSSRIG_WRAPS_NOX": "1"})
    results = [found["result"] for found in json.loads((folder / "nox.json").read_bytes())["sessions"]]
    if set(results) != {"success"}:
        sys.exit(f'nox skipped all or part of the session "{session}", so it has not passed.')


if __name__ == "__main__":
    main()
