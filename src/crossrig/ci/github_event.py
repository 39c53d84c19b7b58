"""What started a CI run, from GitHub's event file."""

import json
import os
import re
from pathlib import Path

import msgspec

from crossrig.model.errors import UsageError
from crossrig.vcs.git import try_git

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


class _MergeGroup(msgspec.Struct, frozen=True):
    base_sha: str = ""
    base_ref: str = ""


class GitHubEvent(msgspec.Struct, frozen=True):
    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    schedule: str | None = None
    ref: str = ""
    repository: _Repository = _Repository()

    @property
    def proposal(self) -> PullRequest | None:
        """The change that is to be merged. A merge queue's is checked as a pull request with no labels or trailers."""
        return self.pull_request or (PullRequest() if self.merge_group else None)

    @property
    def on_main(self) -> bool:
        """Only then may it write the cache and publish results. A schedule always runs on the default branch."""
        ref = self.ref or os.environ.get("GITHUB_REF")
        return not self.proposal and (bool(self.schedule) or ref == f"refs/heads/{self.repository.default_branch}")

    def base(self, root: Path) -> str | None:
        """The commit that the checkout's proposed change is judged against."""
        if group := self.merge_group:
            # `base_sha` may be the group ahead in the queue, which need not have passed.
            branch = group.base_ref.replace("refs/heads/", "refs/remotes/origin/", 1)
            return try_git(root, "merge-base", "--end-of-options", group.base_sha, branch) or group.base_sha
        if not (request := self.pull_request):
            return None
        # GitHub merges into the branch as it is now, and `base.sha` may be older. A shallow clone hides the parents.
        header = (try_git(root, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
        parents: list[str] = re.findall(r"(?m)^parent (\w+)$", header)
        is_its_merge = request.base.sha and len(parents) == 2 and request.head.sha in ("", parents[1])
        return parents[0] if is_its_merge else request.base.sha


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
