"""The options and variables that name a remote cache."""

import argparse
import os

from crossrig.model.errors import UsageError
from crossrig.model.units import parse_duration
from crossrig.remote.settings import RemoteCacheSettings

_READ_ONLY = {"": False, "0": False, "false": False, "1": True, "true": True}


def add_remote_cache(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--remote-cache", metavar="URL", help="http(s)://, s3://, gs:// or file:// (default: $CROSSRIG_REMOTE_CACHE)")
    add("--remote-read-only", action="store_true", help="upload nothing to it")


def remote_cache_of(arguments: argparse.Namespace) -> RemoteCacheSettings | None:
    url = os.environ.get("CROSSRIG_REMOTE_CACHE") if arguments.remote_cache is None else arguments.remote_cache
    if not url:
        return None
    if ("@" in url or "?" in url) and not url.startswith("file:"):
        raise UsageError(
            "The remote cache's address may hold no password or query, since it is shown in logs. "
            "Set CROSSRIG_REMOTE_LOGIN to user:password, or CROSSRIG_REMOTE_TOKEN."
        )
    if "#" in url or "?" in url:
        raise UsageError('In the remote cache\'s address, write "#" as %23 and "?" as %3F.')
    if (read_only := _READ_ONLY.get(os.environ.get("CROSSRIG_REMOTE_READ_ONLY", "").lower())) is None:
        raise UsageError("CROSSRIG_REMOTE_READ_ONLY must be true, false, 1 or 0.")
    try:
        timeout = parse_duration(os.environ.get("CROSSRIG_REMOTE_TIMEOUT") or "10s")
    except ValueError as expected:
        raise UsageError(f"CROSSRIG_REMOTE_TIMEOUT must be {expected}.") from None
    return RemoteCacheSettings(url, read_only or arguments.remote_read_only, timeout)
