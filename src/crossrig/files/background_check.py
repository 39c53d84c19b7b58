"""Checking the index's stamps on another core, while the runner is still importing itself.

This is imported before all else, so it uses only what Python has loaded by then, or builds in.
"""

import mmap
import os

from crossrig.files.stamps import Tables, stamp_of, stamps_unchanged
from crossrig.files.state_file import read_state_file

_WORTH_A_PROCESS = 100
"""Folders."""


class BackgroundCheck:
    """Says which folders were as the index remembers them when the command began.

    Nobody waits for it: a folder that it has not reached yet is simply not confirmed.
    """

    def __init__(self, prefix: str, tables: Tables) -> None:
        self.prefix = prefix
        self.tables = tables
        files, folders = tables[:2]
        self._listings = {folder: at for at, folder in enumerate(folders)}
        # A run asks about them from the first on, and checks for itself what is not yet confirmed.
        self._files = {folder: at for at, folder in enumerate(reversed(files), len(folders))}
        self._marks = mmap.mmap(-1, len(files) + len(folders) + 1)  # The last says to stop.
        self._real = {"": True}
        self._process = os.fork()
        if not self._process:
            try:
                self._check()
            finally:
                os._exit(0)

    def confirms_listing(self, folder: str) -> bool:
        return folder in self._listings and bool(self._marks[self._listings[folder]])

    def confirms_files(self, folder: str) -> bool:
        return folder in self._files and bool(self._marks[self._files[folder]])

    def stop(self) -> None:
        self._marks[-1] = True

    def close(self) -> None:
        self.stop()
        try:
            os.waitpid(self._process, 0)
        except ChildProcessError:  # Whoever started the runner has it ignore SIGCHLD.
            return

    def _check(self) -> None:
        os.closerange(0, 3)  # Whoever reads the runner's output does not wait for this process.
        os.chdir(self.prefix)
        files, folders = self.tables[:2]
        for folder, at in self._listings.items():
            try:
                self._marks[at] = self._is_real(folder) and stamp_of(os.stat(folder or ".")) == folders[folder][0]
            except OSError:
                continue
        for folder, at in self._files.items():
            if self._marks[-1]:
                break
            self._marks[at] = self._is_real(folder) and stamps_unchanged("", files[folder])

    def _is_real(self, folder: str) -> bool:
        """Through a link, it could be among the outputs that the run is about to restore."""
        if folder not in self._real:
            self._real[folder] = self._is_real(folder.rpartition("/")[0]) and not os.path.islink(folder)
        return self._real[folder]


def start_background_check() -> BackgroundCheck | None:
    """For the workspace around the current folder. Call this while the process has only one thread."""
    try:
        root = os.getcwd()
        while not os.path.isfile(f"{root}/registry.yaml") and root != "/":
            root = os.path.dirname(root)
        tables = read_state_file(f"{root}/.crossrig/index")
        return (
            BackgroundCheck(os.path.join(root, ""), tables) if tables and len(tables[0]) >= _WORTH_A_PROCESS else None
        )
    except OSError:
        return None
