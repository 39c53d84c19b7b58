"""Which remote cache a run has, and opening the store that goes with that."""

import argparse
import os

import msgspec

from crossrig.cache.store import Store
from crossrig.errors import UsageError
from crossrig.executors.interface import Site
from crossrig.plugins.loading import Plugins
from crossrig.units import parse_duration

TRANSFERS = 16
_READ_ONLY = {"": False, "0": False, "false": False, "1": True, "true": True}


class RemoteCache(msgspec.Struct, frozen=True):
    url: str
    read_only: bool = False
    patience: float = 10.0


def add_remote_cache(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--remote-cache", metavar="URL", help="http(s)://, s3://, gs:// or file:// (default: $CROSSRIG_REMOTE_CACHE)")
    add("--remote-read-only", action="store_true", help="upload nothing to it")


def remote_cache_of(arguments: argparse.Namespace) -> RemoteCache | None:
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
        patience = parse_duration(os.environ.get("CROSSRIG_REMOTE_TIMEOUT") or "10s")
    except ValueError as expected:
        raise UsageError(f"CROSSRIG_REMOTE_TIMEOUT must be {expected}.") from None
    return RemoteCache(url, read_only or arguments.remote_read_only, patience)


def open_store(site: Site, remote: RemoteCache | None, plugins: Plugins) -> Store:
    if not remote:
        return Store(site.cache_folder)
    from crossrig.remote.interface import Unavailable
    from crossrig.remote.shared import SharedStore

    backends = plugins.cache_backends
    scheme, separator, _ = remote.url.partition("://")
    if not separator or scheme not in backends:
        raise UsageError(f"The remote cache {remote.url} must start with one of: {'://, '.join(backends)}://.")
    try:
        backend = backends[scheme].open(remote.url, remote.patience)
    except Unavailable as fault:
        site.warn(f"The remote cache {remote.url} is not used in this run: {fault}.")
        return Store(site.cache_folder)
    return SharedStore(site.cache_folder, backend, remote, site.cancel, site.warn)
