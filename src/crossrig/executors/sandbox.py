"""A stand-in for the workspace that holds only what one request may read."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig.cache.outputs import OutputFiles
from crossrig.files.globs import ancestors
from crossrig.files.index import FileIndex
from crossrig.files.symlinks import resolve_paths
from crossrig.model.errors import UsageError
from crossrig.model.execution import Request, Site


class Sandbox:
    """Inputs are copies, since a hard link would change the original's stamp, and let the task write to it."""

    def __init__(self, site: Site, request: Request, folder: str) -> None:
        self.root = Path(folder)
        self._real = f"{site.root}/"
        self._request = request
        for path, kind in resolve_paths(self._real, request.inputs):
            if kind == "folder":
                (self.root / path).mkdir()
            else:
                shutil.copy2(self._real + path, self.root / path, follow_symlinks=False)
        kept = [found.path for found in request.folders.values() if found.beneath == "root"]
        kept += map(os.path.dirname, filter(None, [*request.paths.values(), request.stdout]))
        self.shared = sorted(set(kept))
        """The folders of the real workspace that it must be given too: scratch and the like."""
        for path in (request.folder, *self.shared):
            (self.root / path).mkdir(parents=True, exist_ok=True)

    def collect(self) -> None:
        """Move the outputs into the workspace. Whatever else the task wrote is lost."""
        paths = OutputFiles(FileIndex(self.root, None), self._request.folder, self._request.outputs).paths()
        folders = {above for path in paths for above in ancestors(path) if not os.path.lexists(self._real + above)}
        statuses = {path: (self.root / path).lstat() for path in sorted(folders)}
        modes = {path: status.st_mode for path, status in statuses.items() if stat.S_ISDIR(status.st_mode)}
        for folder in modes:
            os.makedirs(self._real + folder, stat.S_IRWXU, exist_ok=True)
        for parent in {(self.root / path).parent for path in paths}:
            parent.chmod(stat.S_IRWXU)  # Nothing can be moved out of one that the task made read-only.
        for path in paths:
            if (self.root / path).is_symlink() or not (self.root / path).is_dir():
                shutil.move(self.root / path, self._real + path)
        for folder, mode in modes.items():
            os.chmod(self._real + folder, stat.S_IMODE(mode))


def require_bubblewrap() -> None:
    if sys.platform != "linux":
        raise UsageError("--sandbox needs Linux for tasks that run on the host.")
    if not shutil.which("bwrap"):
        raise UsageError("--sandbox needs bubblewrap, which is not on PATH. To get it: apt install bubblewrap")
    tried = subprocess.run(["bwrap", "--dev-bind", "/", "/", "--unshare-net", "true"], capture_output=True, text=True)
    if tried.returncode:
        raise UsageError(f"--sandbox needs user namespaces, which this machine does not allow: {tried.stderr.strip()}")


def under_bubblewrap(sandbox: Sandbox, site: Site, request: Request, needed: Sequence[str]) -> list[str]:
    """The request's command under bubblewrap. `needed` are the runner's folders, which may lie in the workspace."""
    root = str(site.root)
    command = [shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/", "--bind", str(sandbox.root), root]
    for folder in (
        *(f"{root}/{path}" for path in sandbox.shared),
        *(path for path in needed if path.startswith(root + "/")),
    ):
        command += ["--bind", folder, folder]
    command += [] if request.network else ["--unshare-net"]
    return [*command, "--chdir", f"{root}/{request.folder}", "--", *request.argv]
