"""Storing a result, if it can be trusted and holds no secret."""

import os

from crossrig.cache.entry import Entry, Outputs, blob_of
from crossrig.cache.rooted import key_in_temporary
from crossrig.cache.store import Store
from crossrig.cancel import Cancel
from crossrig.files.index import hash_file
from crossrig.running.events import Events, Outcome
from crossrig.running.secrets import Secrets
from crossrig.running.step import Step


class Keeper:
    def __init__(self, prefix: str, store: Store, events: Events, cancel: Cancel, *, temporary: bool) -> None:
        self._prefix = prefix
        self._root = os.fsencode(prefix.removesuffix("/"))
        self._temporary = temporary
        self._store = store
        self._events = events
        self._cancel = cancel
        self.stored_any = False

    def keep(self, step: Step, outcome: Outcome, outputs: Outputs, changed: str | None, secrets: Secrets) -> None:
        label = step.task.label
        if changed:
            self._events.warn(
                f"{changed} changed while {label} ran, so its result is not cached. "
                "If a task writes that file, declare it as an output or have git ignore it."
            )
            return
        if secrets and (path := self._revealing(outputs, secrets)):
            self._events.warn(f"{secrets.mask(path)} holds a secret, so the result of {label} is not cached.")
            return
        sources = {digest: self._prefix + path for path, state in outputs.items() if (digest := blob_of(state))}
        digests = {path: hash_file(self._prefix + path) for path in (outcome.log, outcome.report) if path}
        sources |= {digest: self._prefix + path for path, digest in digests.items()}
        log, report = digests.get(outcome.log or ""), digests.get(outcome.report or "")
        key = key_in_temporary(self._root, step.key, outputs) if self._temporary else step.key
        entry = Entry(
            key,
            label,
            outputs,
            log,
            outcome.seconds,
            report,
            outcome.tests,
            step.sandboxed,
            self._root,
            outcome.metrics,
        )
        try:
            self._store.add(entry, sources, self._cancel)
        except OSError as error:
            self._events.warn(f"The result of {label} could not be cached: {error.strerror}.")
        else:
            step.entry, self.stored_any = entry, True
            if key == step.key:
                self._store.offer(step.task, entry, fresh=True)

    def _revealing(self, outputs: Outputs, secrets: Secrets) -> str | None:
        for path, state in outputs.items():
            named = path if blob_of(state) else f"{path} {state}"
            if secrets.mask(named) != named or (blob_of(state) and secrets.are_in(self._prefix + path)):
                return path
        return None
