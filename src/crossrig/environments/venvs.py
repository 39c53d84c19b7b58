"""A recipe's Python packages as a venv, for machines with no container engine."""

import os
import sys
import threading
from pathlib import Path

from crossrig import machine
from crossrig.config.recipes import REQUIREMENTS
from crossrig.files.digests import hash_text
from crossrig.files.locks import open_locks
from crossrig.files.removal import remove_path
from crossrig.model.cancel import Cancel
from crossrig.model.content import digest_in
from crossrig.model.environment import Environment, Recipe
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Output
from crossrig.processes.runner import ProcessRunner

_FINDING_UV = threading.Lock()


def find_uv() -> str:
    from uv import find_uv_bin

    with _FINDING_UV:  # It asks `sysconfig`, which in Python 3.11 gives a second thread a half-filled table.
        return find_uv_bin()


def venv_environment(recipe: Recipe) -> Environment:
    python = f"{sys.implementation.name} {'.'.join(map(str, sys.version_info[:3]))}"
    identity = hash_text(
        " ".join([python, *(digest_in(part.files[REQUIREMENTS]) or "" for part in recipe.lineage if part.requirements)])
    )
    description = f"host (venv {recipe.name} {identity[:12]})"
    return Environment("venv", recipe.name, identity, description, machine.platform())


class Venvs:
    def __init__(self, cache_folder: Path) -> None:
        self._cache_folder = cache_folder
        self.folder = cache_folder / "venvs"

    def path(self, environment: Environment) -> Path:
        return self.folder / f"{environment.name}-{environment.platform}-{environment.identity[:16]}"

    def ready(self, environment: Environment) -> bool:
        # A venv cannot be moved into place, so a mark says that it is whole. Its Python may have been removed.
        path = self.path(environment)
        return (path / "ready").exists() and (path / "bin/python").exists()

    def build(self, recipe: Recipe, processes: ProcessRunner, output: Output, cancel: Cancel) -> None:
        environment = venv_environment(recipe)
        path, uv = self.path(environment), find_uv()
        commands = [[uv, "venv", "--no-project", "--python", sys.executable, str(path)]]
        with (
            open_locks(self._cache_folder / "lock").hold(f"venv:{path.name}", cancel),
            processes.temporary_folder() as temporary,
        ):
            if self.ready(environment):
                return
            remove_path(path)
            self.folder.mkdir(exist_ok=True)
            for command in commands + install_commands(recipe, Path(temporary), "--python", str(path)):
                if processes.run(command, self.folder, dict(os.environ), output).code != 0:
                    remove_path(path)
                    raise CrossrigError(f'uv could not build the environment "{recipe.name}"')
            (path / "ready").touch()


def install_commands(recipe: Recipe, temporary: Path, *options: str) -> list[list[str]]:
    """Venvs and images both get their packages this way. Parents come first, so a child may move a parent's pin."""
    install = [find_uv(), "pip", "install", *options, "--require-hashes", "--no-deps", "-r"]
    parts = [part for part in recipe.lineage if part.requirements]
    for part in parts:
        part.copy_to(temporary / part.name)
    return [[*install, str(temporary / part.name / REQUIREMENTS)] for part in parts]
