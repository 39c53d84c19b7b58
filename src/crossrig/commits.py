"""Questions about a repository's commits. Outside a repository, no commit is known."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossrig.errors import UsageError
from crossrig.git import call_git

FETCH = "In a shallow clone, run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."


class Facts(NamedTuple):
    subject: str
    time: int
    depth: int
    """How many commits lead up to it here. It orders those that were made in one second."""


class Commits:
    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, ref: str | None) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}") if ref else None

    def require(self, ref: str, option: str) -> str:
        if commit := self.find(ref):
            return commit
        if self._ask("rev-parse", "--git-dir") is None:
            raise UsageError(f"{option} needs git, and a workspace that is in a git repository.")
        raise UsageError(f'{option}: this repository has no commit "{ref}". Check the name, or fetch it.\n{FETCH}')

    def merge_base(self, one: str, other: str) -> str:
        if found := self._ask("merge-base", one, other):
            return found
        raise UsageError(f"{one[:12]} and {other[:12]} have no common ancestor here. {FETCH}")

    def line(self, last: str, after: str) -> list[str]:
        """`last` and its first parents, the newest first, for as long as they descend from `after`."""
        descendants = set(self._list("--ancestry-path", last, f"^{after}"))
        return [commit for commit in self._list("--first-parent", last, f"^{after}") if commit in descendants]

    def ancestry(self, last: str) -> list[str]:
        """`last` and all that led to it, each before its parents."""
        return self._list("--date-order", last)

    def nearest_first(self, last: str) -> list[str]:
        """Its ancestry, with merged branches at the end: they lack what their target gained meanwhile."""
        return list(dict.fromkeys([*self._list("--first-parent", last), *self.ancestry(last)]))

    def facts(self, commit: str) -> Facts | None:
        if not (text := self._ask("log", "-1", "--no-show-signature", "--format=%ct %s", commit, "--")):
            return None
        time, _, subject = text.partition(" ")
        return Facts(subject, int(time), int(self._ask("rev-list", "--count", commit, "--") or 0))

    def describe(self, commit: str) -> str:
        facts = self.facts(commit)
        return commit[:12] + (f" ({facts.subject})" if facts else "")

    def origin(self) -> str:
        return self._ask("config", "remote.origin.url") or ""

    def _list(self, *arguments: str) -> list[str]:
        return (self._ask("rev-list", *arguments, "--") or "").split()

    def _ask(self, *arguments: str) -> str | None:
        with suppress(FileNotFoundError):
            if not (done := call_git(self._root, *arguments)).returncode:
                return done.stdout.decode(errors="replace").strip()
        return None
