"""What started a CI run, from GitHub's event file."""

import json
import os
from pathlib import Path

import msgspec

from crossrig.model.errors import UsageError

_MOST_BYTES = 30_000_000


class _Repository(msgspec.Struct, frozen=True):
    full_name: str = ""
    default_branch: str = "main"


class _End(msgspec.Struct, frozen=True):
    sha: str = ""
    repo: _Repository | None = _Repository()
    """None for a fork that has been deleted."""


class _Label(msgspec.Struct, frozen=True):
    name: str


class PullRequest(msgspec.Struct, frozen=True):
    number: int = 0
    title: str = ""
    body: str | None = None
    labels: tuple[_Label, ...] = ()
    base: _End = _End()
    head: _End = _End()

    @property
    def from_fork(self) -> bool:
        return not (self.head.repo and self.base.repo and self.head.repo.full_name == self.base.repo.full_name)


class GitHubEvent(msgspec.Struct, frozen=True):
    pull_request: PullRequest | None = None
    ref: str = ""
    repository: _Repository = _Repository()

    @property
    def on_main(self) -> bool:
        """Only then may it write the cache and publish results. A scheduled run's file has no `ref`."""
        ref = self.ref or os.environ.get("GITHUB_REF")
        return not self.pull_request and ref == f"refs/heads/{self.repository.default_branch}"


def read_event(given: Path | None) -> GitHubEvent | None:
    path = given or os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        if os.path.getsize(path) > _MOST_BYTES:
            raise UsageError(f"{path} is larger than the limit of {_MOST_BYTES // 1_000_000} MB.")
        return msgspec.convert(json.loads(Path(path).read_bytes()), GitHubEvent)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not an event of GitHub's: {error}.") from None
