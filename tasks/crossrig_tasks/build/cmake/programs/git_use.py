"""Noticing that a build asks git about the workspace, as for a version stamp. Its answers are in no input."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

_QUERIES = {"describe", "rev-parse", "rev-list", "log", "show", "status", "diff", "diff-index", "branch", "tag"}
_QUERIES |= {"symbolic-ref", "name-rev", "show-ref", "for-each-ref"}
_ABOUT_FOLDERS = {"--git-dir", "--git-common-dir", "--show-toplevel", "--is-inside-work-tree", "--show-prefix"}
_DESCRIBE = ("describe", "--always", "--dirty", "--tags", "--long")


def trace_git() -> None:
    """From now on, each git that this program's commands start records what it was asked."""
    os.environ["GIT_TRACE2_EVENT"] = str(_trace())


def git_queries(root: str, files_read: Iterable[str]) -> list[str]:
    """The commands that have asked about the workspace's repository. Reading its HEAD counts as one."""
    commands, repositories = {}, {}
    for line in _trace().read_bytes().splitlines() if _trace().exists() else ():
        try:
            event = json.loads(os.fsdecode(line))
        except ValueError:
            continue
        if event["event"] == "start" and "/" not in event["sid"]:  # Otherwise another git has started it.
            commands[event["sid"]] = event["argv"]
        elif event["event"] == "def_repo":
            repositories[event["sid"]] = event["worktree"]
    queries = {"git rev-parse HEAD" for path in files_read if path.endswith("/HEAD") and "/.git/" in path}
    for process, words in commands.items():
        start = next((at for at, word in enumerate(words) if word in _QUERIES), None)
        ours = process in repositories and Path(root).is_relative_to(repositories[process])
        if ours and start and not _ABOUT_FOLDERS.intersection(words):
            queries.add(shlex.join(["git", *words[start:]]))
    return sorted(queries)


def git_state() -> str:
    """It changes when the answers to such commands do."""
    variables = {name: value for name, value in os.environ.items() if name != "GIT_TRACE2_EVENT"}
    try:
        return "".join(
            os.fsdecode(subprocess.run(["git", *words], capture_output=True, env=variables).stdout)
            for words in (_DESCRIBE, ("log", "-1", "--format=%H %D"))
        )
    except FileNotFoundError:
        return ""


def stamp_warning(queries: list[str]) -> str:
    return (
        f'crossrig warning: this build runs "{queries[0]}", whose answer is not in the cache key, '
        "so after a commit a cached result would have the old answer. "
        f"To build again when it changes, give the task tools: {json.dumps(queries)}, or in an image, cache: false."
    )


def _trace() -> Path:
    return Path(os.environ["TMPDIR"], "git-trace.json")
