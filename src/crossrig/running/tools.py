"""The identity of the host programs that a task names under `tools`."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from crossrig.errors import CrossrigError
from crossrig.files.index import FileIndex, hash_text
from crossrig.plugins.records import Absent


class Tools:
    def __init__(self, index: FileIndex) -> None:
        self._index = index
        self._known: dict[tuple[str, str, str], str | Absent] = {}

    def identify(self, tool: str, search_path: str, folder: str) -> str | Absent:
        """The program's content, and what it prints if `tool` gives it arguments, as in `cc --version`."""
        # A bare name means the same everywhere. A shim's answer, or a relative path, may depend on the folder.
        asked = (tool, search_path, folder if " " in tool or "/" in tool else "")
        if asked not in self._known:
            self._known[asked] = self._identify(tool, search_path, Path(self._index.prefix, folder))
        return self._known[asked]

    def _identify(self, tool: str, search_path: str, folder: Path) -> str | Absent:
        try:
            name, *arguments = shlex.split(tool)
        except ValueError as error:
            raise CrossrigError(f'the tool "{tool}" is not a command: {error}') from None
        found = shutil.which(folder / name if "/" in name else name, path=search_path)
        seen = self._index.see(os.path.realpath(found)) if found else None
        if not found or not seen:
            return Absent(f'needs "{name}", which is not on PATH')
        if not arguments:
            return seen[1]
        try:
            said = subprocess.run(
                [found, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
            )
        except subprocess.TimeoutExpired:
            raise CrossrigError(f'the tool "{tool}" did not answer within 30 seconds') from None
        return hash_text(repr((seen[1], said.returncode, said.stdout, said.stderr)))
