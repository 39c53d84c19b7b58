"""A bundle: cache entries in one tar file, with `manifest.json` first and then `cas/<SHA-256>` for each blob."""

import io
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from crossrig.cache.entry import Entry
from crossrig.cache.store import Damaged, Store
from crossrig.cancel import Cancel
from crossrig.errors import UsageError
from crossrig.files.atomic import replacing
from crossrig.files.versioned import OtherSchema, decode_versioned
from crossrig.remote.handover import Producer, add_to_handover, asked_by
from crossrig.remote.vetting import objection
from crossrig.running.step import Step
from crossrig.workspace import Workspace

SCHEMA = 1
_MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 200_000_000
Warn = Callable[[str], None]


class _Result(msgspec.Struct):
    entry: Entry
    producer: Producer | None


class _Manifest(msgspec.Struct):
    schema: int
    results: list[_Result]


def write_bundle(path: Path, steps: Iterable[Step], workspace: Workspace, store: Store, warn: Warn) -> int:
    """Returns how many entries it holds."""
    results = list(_results(steps, workspace, store, warn))
    manifest = msgspec.json.encode(_Manifest(SCHEMA, results))
    with replacing(path) as temporary, tarfile.open(temporary, "w") as archive:
        archive.addfile(_member(_MANIFEST, len(manifest)), io.BytesIO(manifest))
        for digest in sorted({digest for result in results for digest in result.entry.blobs()}):
            blob = Path(store.blob_path(digest))
            with open(blob, "rb") as content:
                archive.addfile(_member(f"cas/{digest}", blob.stat().st_size), content)
    return len(results)


def read_bundle(path: Path, workspace: Workspace, store: Store, warn: Warn) -> int:
    """Returns how many entries it has added to the store."""
    try:
        with open(path, "rb") as stream, tarfile.open(fileobj=stream, mode="r|*") as archive:
            members = ((member, archive.extractfile(member)) for member in archive if member.isfile())
            first, content = next(members, (None, None))
            if not first or not content or first.name != _MANIFEST or first.size > _LARGEST_MANIFEST:
                raise UsageError(f"{path} is not a bundle of `crossrig cache export`.")
            results = list(_acceptable(content.read(), workspace, warn))
            lacking = {f"cas/{digest}" for result in results for digest in result.entry.blobs()}
            for member, content in members:
                chunks = iter(partial(content.read, 1 << 20), b"") if content else ()
                if member.name in lacking and store.receive(member.name.removeprefix("cas/"), chunks):
                    lacking.remove(member.name)
    except OtherSchema as other:
        raise UsageError(f"{path} {other}") from None
    except (tarfile.TarError, EOFError, zlib.error, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not a whole bundle: {error}.") from None
    if lacking:
        raise UsageError(f"{path} is not a whole bundle: {min(lacking)} is missing, or does not have its digest.")
    for result in results:
        store.add(result.entry, {}, Cancel())
    add_to_handover(workspace.state, {result.entry.label: result.producer for result in results if result.producer})
    return len(results)


def _results(steps: Iterable[Step], workspace: Workspace, store: Store, warn: Warn) -> Iterator[_Result]:
    for step in steps:
        task, entry = step.task, step.entry
        if not entry or not step.environment:
            continue
        try:
            store.verify(entry)
            reason = objection(entry, task)
        except Damaged as damage:
            reason = str(damage)
        if reason:
            warn(f"{task.label} is left out: {reason.rstrip('.')}.")
            continue
        # A tool in the workspace can be edited, so the other side must look at its own.
        own = any(path.startswith(workspace.index.prefix) for path in step.watched.keys() - task.program.values())
        yield _Result(entry, None if own else Producer(step.environment, step.tools, asked_by(task, workspace)))


def _acceptable(manifest: bytes, workspace: Workspace, warn: Warn) -> Iterator[_Result]:
    for result in decode_versioned(manifest, _Manifest, SCHEMA).results:
        task = workspace.plan.tasks.get(result.entry.label)
        if reason := objection(result.entry, task) if task else "this workspace has no such task":
            warn(f"The entry for {result.entry.label!a} is rejected: {reason}.")
        else:
            yield result


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size = size
    return member
