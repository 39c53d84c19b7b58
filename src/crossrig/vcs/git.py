"""Running git. Nothing else in crossrig starts it."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from crossrig.files.observations import Observation, command_observation
from crossrig.model.errors import CrossrigError

_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
"""Git sets these for its hooks. They would make it take any folder for the repository's top."""


class GitError(CrossrigError):
    def __init__(self, command: str, stderr: str) -> None:
        super().__init__(f"git {command} failed: {stderr}")
        self.stderr = stderr


class GitMissing(GitError):
    pass


def git(folder: Path, *arguments: str, stdin: bytes = b"", configured: bool = True) -> str:
    """What it prints, without the last line break. Unless `configured`, no configuration file has a say."""
    environ = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    if not configured:
        environ = {"PATH": environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environ | {"LC_ALL": "C"}, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise GitMissing(arguments[0], "git is not on PATH") from None
    if done.returncode:
        raise GitError(arguments[0], os.fsdecode(done.stderr).strip())
    return os.fsdecode(done.stdout).removesuffix("\n")


def observe_git(folder: Path, arguments: Sequence[str], printed: str) -> Observation:
    """That `git` with these arguments prints this."""
    unset = (word for name in _LOCATING for word in ("-u", name))
    argv = ("env", *unset, "git", "--no-optional-locks", *arguments)
    return command_observation(str(folder), argv, os.fsencode(printed), None)


def try_git(folder: Path, *arguments: str) -> str | None:
    """None if it fails, as outside a repository."""
    try:
        return git(folder, *arguments)
    except GitError:
        return None
