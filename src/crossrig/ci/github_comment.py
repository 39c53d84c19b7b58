"""A pull request's one comment, through GitHub's REST API."""

import itertools
import os
from typing import Any

import urllib3

from crossrig.model.errors import CrossrigError, UsageError

_MARK = "<!-- crossrig -->\n"
_PAGE = 100


class Forbidden(CrossrigError):
    """The token may not write, as that of a pull request from a fork may not."""


def keep_comment(number: int, text: str) -> str:
    """Returns what it did."""
    issues = f"repos/{_setting('GITHUB_REPOSITORY')}/issues"
    for page in itertools.count(1):
        comments = _call("GET", f"{issues}/{number}/comments?per_page={_PAGE}&page={page}")
        for comment in comments:
            # Anyone can write the mark, or quote it.
            if comment["body"].startswith(_MARK) and (comment.get("user") or {}).get("type") == "Bot":
                _call("PATCH", f"{issues}/comments/{comment['id']}", {"body": _MARK + text})
                return "Updated"
        if len(comments) < _PAGE:
            break
    _call("POST", f"{issues}/{number}/comments", {"body": _MARK + text})
    return "Added"


def _call(method: str, path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {_setting('GITHUB_TOKEN')}", "Accept": "application/vnd.github+json"}
    try:
        response = urllib3.request(
            method, f"{_setting('GITHUB_API_URL')}/{path}", json=body, headers=headers, timeout=30
        )
    except urllib3.exceptions.HTTPError as error:
        raise CrossrigError(f"GitHub cannot be reached: {error}") from None
    if response.status >= 300:
        kind = Forbidden if response.status == 403 else CrossrigError
        raise kind(f"GitHub answered {method} {path} with status {response.status}.")
    return response.json()


def _setting(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise UsageError(f"{name} must be set, as it is in a workflow.")
    return value
