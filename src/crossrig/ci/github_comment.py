"""A pull request's one comment, through GitHub's REST API."""

import io
import itertools
import json
import os
from typing import Any

import urllib3

from crossrig.model.errors import CrossrigError, UsageError
from crossrig.remote.http_client import HttpClient, is_busy

_MARK = "<!-- crossrig -->\n"
_PAGE = 100
_PATIENCE = 90
"""GitHub's secondary rate limits ask for a minute."""
_MOST_CHARACTERS = 65_536
_CUT = "\n\nThis is cut short at GitHub's limit. The job's summary has the rest."


class Forbidden(CrossrigError):
    """The token may not write, as that of a pull request from a fork may not."""


def keep_comment(number: int, text: str) -> str:
    """Returns what it did."""
    body = _MARK + text
    if len(body) > _MOST_CHARACTERS:
        body = body[: _MOST_CHARACTERS - len(_CUT)] + _CUT
    issues = f"repos/{_setting('GITHUB_REPOSITORY')}/issues"
    for page in itertools.count(1):
        comments = _call("GET", f"{issues}/{number}/comments?per_page={_PAGE}&page={page}")
        for comment in comments:
            # Anyone can write the mark, or quote it.
            if (comment.get("body") or "").startswith(_MARK) and (comment.get("user") or {}).get("type") == "Bot":
                _call("PATCH", f"{issues}/comments/{comment['id']}", {"body": body})
                return "Updated"
        if len(comments) < _PAGE:
            break
    _call("POST", f"{issues}/{number}/comments", {"body": body})
    return "Added"


def _call(method: str, path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {_setting('GITHUB_TOKEN')}", "Accept": "application/vnd.github+json"}
    url, content = f"{_setting('GITHUB_API_URL')}/{path}", json.dumps(body).encode() if body else b""
    headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))} if body else {}
    try:
        response = HttpClient(url, _PATIENCE).request(method, url, headers, io.BytesIO(content) if body else None)
        if response.status < 300:
            return response.json()
    except (urllib3.exceptions.HTTPError, ValueError) as error:
        raise CrossrigError(f"GitHub cannot be reached: {error}") from None
    refusal = f"GitHub answered {method} {path} with status {response.status}."
    if (
        response.status == 429
        or response.headers.get("x-ratelimit-remaining") == "0"
        or (response.status == 403 and is_busy(response))
    ):
        raise CrossrigError(f"{refusal} The token is over its rate limit: run the job again later.")
    raise (Forbidden if response.status == 403 else CrossrigError)(refusal)


def _setting(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise UsageError(f"{name} must be set, as it is in a workflow.")
    return value
