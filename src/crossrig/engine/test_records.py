"""The records with which an incremental task reruns only some of its tests: given to it, and cached after it.

They are JSON, in a format of the task's own. The task checks them against the files that it finds, so they are cached
under a key that leaves out its inputs and what its dependencies give it. Each run replaces that key's entry.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from crossrig.cache.action_cache import Damaged
from crossrig.cache.entry import CacheEntry
from crossrig.engine.context import RunContext
from crossrig.engine.keys import hash_parts
from crossrig.engine.lookup import reason_never_cached, reason_to_bypass
from crossrig.engine.records import Action, Provided
from crossrig.engine.test_protocol import folder_of
from crossrig.files.digests import hash_file
from crossrig.files.secrets import Secrets
from crossrig.model.execution import Attempt
from crossrig.model.task import Task
from crossrig.model.task_options import TEST

TEST_RECORDS = "CROSSRIG_TEST_RECORDS"


def record_paths(context: RunContext, task: Task) -> dict[str, str]:
    """For `Request.paths`. A task with outputs gets none, as a test that did not run would not write its share."""
    if not task.incremental or task.kind != "test" or task.outputs or TEST in task.env:
        return {}
    return {} if reason_never_cached(context, task) else {TEST_RECORDS: f"{folder_of(task.label)}/records.json"}


def records_key(action: Action, *, sandbox: bool) -> str:
    parts = {name: "" if name.startswith(("inputs", "dependency ")) else part for name, part in action.parts.items()}
    return hash_parts(parts | {"test records": repr(sandbox)})


class TestRecords:
    """For one execution of an action. Does nothing unless `record_paths` has a path for its task."""

    def __init__(self, context: RunContext, action: Action, readable: Sequence[Provided], secrets: Secrets) -> None:
        self._context = context
        self._task = action.task
        self._secrets = secrets
        path = record_paths(context, action.task).get(TEST_RECORDS)
        self._path = context.workspace.root / path if path else None
        self._key = records_key(action, sandbox=context.options.sandbox) if path else ""
        self._earlier = self._look_up() if path and not reason_to_bypass(context, action.task) else None
        self._may_store = not (context.cache.read_only or any(dep.exposure for dep in readable))

    def provide(self) -> None:
        """Before each attempt."""
        if self._path and self._earlier:
            self._path.write_bytes(self._earlier)

    def take(self, attempt: Attempt) -> None:
        """After each attempt. Only the first one's are stored, since a test that passes only later is flaky.

        The next attempt is given them. If it ran a test whose pass has been stored, that test might now fail.
        """
        if not self._path:
            return
        may_store, self._may_store = self._may_store and not attempt.changed, False
        try:
            with suppress(FileNotFoundError, ValueError, RecursionError):
                given, written = self._earlier, self._path.read_bytes()
                self._earlier = written
                if may_store and written != given and not self._holds_secret(json.loads(written)):
                    self._store(str(self._path))
        except OSError as error:
            self._context.events.warn(f"The tests of {self._task.label} could not be cached: {error.strerror}.")
        finally:
            self._path.unlink(missing_ok=True)  # It is not masked.

    def _look_up(self) -> bytes | None:
        cache = self._context.cache
        try:
            if not (entry := cache.lookup(self._key)):
                cache.ask_remote(self._task, self._key)
                entry = cache.lookup(self._key)
            if not (entry and entry.report):
                return None
            cache.verify(entry)
            return b"".join(cache.blobs.chunks(entry.report))
        except Damaged:
            self._context.events.warn(
                f"The cached test records of {self._task.label} are damaged, so all its tests run."
            )
            return None

    def _store(self, path: str) -> None:
        cache, digest = self._context.cache, hash_file(path)
        entry = CacheEntry(self._key, self._task.label, outputs={}, log=None, seconds=0.0, report=digest)
        cache.add(entry, {digest: path}, self._context.cancel)
        cache.upload(self._task, entry, fresh=True, final=False)

    def _holds_secret(self, value: object) -> bool:
        """The text is decoded first, as JSON's escapes would hide one."""
        return bool(self._secrets) and any(self._secrets.mask(text) != text for text in _strings_in(value))


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings_in(item)
