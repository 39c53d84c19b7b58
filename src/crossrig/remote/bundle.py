"""A bundle: cache entries in one tar file, with `manifest.json` first and then `cas/<SHA-256>` for each blob."""

import io
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from crossrig.cache.action_cache import ActionCache, Damaged
from crossrig.cache.entry import CacheEntry
from crossrig.files.atomic import replacing
from crossrig.files.schema_version import OtherSchema, decode_versioned
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import UsageError
from crossrig.model.execution import Setup
from crossrig.remote.provenance import Provenance, add_provenance, requirements_digest
from crossrig.remote.validation import reason_to_reject

SCHEMA = 1
_MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 200_000_000
Warn = Callable[[str], None]


class BundledResult(msgspec.Struct):
    entry: CacheEntry
    producer: Provenance | None

    @classmethod
    def of(cls, entry: CacheEntry, setup: Setup, workspace: Workspace) -> "BundledResult":
        # A tool in the workspace can be edited, so the other side must look at its own.
        if not setup.environment or any(path.startswith(workspace.index.prefix) for path in setup.tool_files):
            return cls(entry, None)
        asked = requirements_digest(workspace.plan.tasks[entry.label], workspace)
        return cls(entry, Provenance(setup.environment, dict(setup.tools), asked))


class _Manifest(msgspec.Struct):
    schema: int
    results: list[BundledResult]


def write_bundle(
    path: Path, results: Iterable[BundledResult], workspace: Workspace, cache: ActionCache, warn: Warn
) -> int:
    """Returns how many entries it holds."""
    results = list(_exportable(results, workspace, cache, warn))
    manifest = msgspec.json.encode(_Manifest(SCHEMA, results))
    with replacing(path) as temporary, tarfile.open(temporary, "w") as archive:
        archive.addfile(_member(_MANIFEST, len(manifest)), io.BytesIO(manifest))
        for digest in sorted({digest for result in results for digest in result.entry.blobs()}):
            blob = Path(cache.blobs.path(digest))
            with open(blob, "rb") as content:
                archive.addfile(_member(f"cas/{digest}", blob.stat().st_size), content)
    return len(results)


def read_bundle(path: Path, workspace: Workspace, cache: ActionCache, warn: Warn) -> int:
    """Returns how many entries it has added to the cache."""
    try:
        with open(path, "rb") as stream, tarfile.open(fileobj=stream, mode="r|*") as archive:
            members = ((member, archive.extractfile(member)) for member in archive if member.isfile())
            first, content = next(members, (None, None))
            if not first or not content or first.name != _MANIFEST or first.size > _LARGEST_MANIFEST:
                raise UsageError(f"{path} is not a bundle of `crossrig cache export`.")
            results = list(_acceptable(content.read(), workspace, warn))
            missing = {f"cas/{digest}" for result in results for digest in result.entry.blobs()}
            for member, content in members:
                chunks = iter(partial(content.read, 1 << 20), b"") if content else ()
                if member.name in missing and cache.add_blob(member.name.removeprefix("cas/"), chunks):
                    missing.remove(member.name)
    except OtherSchema as other:
        raise UsageError(f"{path} {other}") from None
    except (tarfile.TarError, EOFError, zlib.error, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not a whole bundle: {error}.") from None
    if missing:
        raise UsageError(f"{path} is not a whole bundle: {min(missing)} is missing, or does not have its digest.")
    for result in results:
        cache.add(result.entry, {}, Cancel())
    add_provenance(workspace.state, {result.entry.label: result.producer for result in results if result.producer})
    return len(results)


def _exportable(
    results: Iterable[BundledResult], workspace: Workspace, cache: ActionCache, warn: Warn
) -> Iterator[BundledResult]:
    for result in results:
        entry = result.entry
        try:
            cache.verify(entry)
            reason = reason_to_reject(entry, workspace.plan.tasks[entry.label])
        except Damaged as damage:
            reason = str(damage)
        if reason:
            warn(f"{entry.label} is left out: {reason.rstrip('.')}.")
        else:
            yield result


def _acceptable(manifest: bytes, workspace: Workspace, warn: Warn) -> Iterator[BundledResult]:
    for result in decode_versioned(manifest, _Manifest, SCHEMA).results:
        task = workspace.plan.tasks.get(result.entry.label)
        if reason := reason_to_reject(result.entry, task) if task else "this workspace has no such task":
            warn(f"The entry for {result.entry.label!a} is rejected: {reason}.")
        else:
            yield result


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size = size
    return member
