"""Where Cargo finds a task's sources, and whether it has read any that are not the task's inputs."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

LOCK = "Cargo.lock"


class Sources:
    """Cargo writes a missing lock file beside the manifest. So it is then given links to the sources, in scratch."""

    def __init__(self, scratch: Path, inputs: Sequence[str], variables: Mapping[str, str]) -> None:
        self._real, self._inputs = Path(os.environ["CROSSRIG_ROOT"]), inputs
        command = ["cargo", "locate-project", "--workspace", "--message-format=plain"]
        located = subprocess.run(command, env=variables, stdout=subprocess.PIPE)
        if located.returncode:
            sys.exit(located.returncode)
        self._manifest = Path(os.fsdecode(located.stdout).rstrip("\n"))
        top = self._manifest.parent
        self.is_locked = (top / LOCK).exists() or not top.is_relative_to(self._real)
        # Cargo's search for a workspace stops at `target/package`.
        self.root = self._real if self.is_locked else scratch / "links/target/package/root"
        self.top = self._seen(top)
        """The root of the Cargo workspace."""

    @property
    def flags(self) -> list[str]:
        return ["--locked"] if self.is_locked else [f"--manifest-path={self._seen(Path.cwd()) / 'Cargo.toml'}"]

    def link(self) -> None:
        """The folders from the root to the Cargo workspace are real ones, and what is in them is linked."""
        if self.is_locked:
            return
        folders = {str(one) for one in self._manifest.parents if one.is_relative_to(self._real)}
        entries = {*self._inputs, str(self._manifest)}
        while above := {os.path.dirname(path) for path in entries} - folders - entries:
            entries |= above
        links = {self._seen(Path(path)): path for path in entries - folders if os.path.dirname(path) in folders}
        for folder in (self._seen(Path(one)) for one in sorted(folders)):
            if folder.is_symlink():
                folder.unlink()
            folder.mkdir(parents=True, exist_ok=True)
            for stale in (path for path in folder.iterdir() if path.is_symlink() and path not in links):
                stale.unlink(missing_ok=True)
        for link, path in links.items():
            with suppress(FileExistsError):
                link.symlink_to(path)

    def check(self, artifacts: Iterable[Mapping[str, Any]]) -> None:
        """Fail if the cache could not know of a change. `artifacts` are those of the user's own packages."""
        manifests, read = {str(self._manifest)}, set()
        for artifact in artifacts:
            manifests.add(self._actual(artifact["manifest_path"]))
            read |= {self._actual(path) for file in artifact["filenames"] for path in _dependencies(Path(file))}
        if not (others := {path for path in manifests | read if os.path.isfile(path)}.difference(self._inputs)):
            return
        declared = set(map(os.path.realpath, self._inputs))
        packages = tuple(os.path.join(os.path.dirname(path), "") for path in manifests)
        for path in sorted(path for path in others if os.path.realpath(path) not in declared):
            name = os.path.relpath(path, self._real)
            if path in manifests and name.startswith("../"):
                sys.exit(f'Cargo reads {path}, which is outside the workspace. Move it in, or add "cache: false".')
            if name.startswith(("../", ".crossrig/")):
                continue
            problem = f"Cargo reads {name}, which is not an input of this task."
            if path not in manifests and (path.startswith(packages) or name.startswith(".")):
                print(f"crossrig warning: {problem} A change to it will not be noticed.")
            else:
                sys.exit(f'{problem} Add data: ["//{os.path.dirname(name) if path in manifests else name}"].')

    def advice(self, line: str) -> Iterator[str]:
        """For a line of Cargo's, if its cause is the way that Cargo is run here."""
        if self.is_locked and "--locked was passed" in line:
            yield f"A task never writes {LOCK}. To bring it up to date: cargo update --workspace"
        elif not self.is_locked and "failed to read" in line and str(self.root.parent) in line:
            yield f"With no {LOCK}, Cargo sees only the task's inputs. To make one: cargo generate-lockfile"

    def _seen(self, path: Path) -> Path:
        return path if self.is_locked else self.root / path.relative_to(self._real)

    def _actual(self, seen: str) -> str:
        path = Path(os.path.normpath(self.top / seen))
        return str(self._real / path.relative_to(self.root) if path.is_relative_to(self.root) else path)


def _dependencies(built: Path) -> Iterator[str]:
    """From the makefile beside it, where Cargo or rustc lists what it was made from."""
    for rules in (built.with_suffix(".d"), built.with_name(built.stem.removeprefix("lib") + ".d")):
        if rules.is_file():
            listed = os.fsdecode(rules.read_bytes()).partition("\n")[0].partition(": ")[2]
            yield from (word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", listed))
