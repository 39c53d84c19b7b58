"""Pulling from a registry, and pushing to one."""

import queue
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from docker.errors import APIError

from crossrig.executors.docker.engine import DockerEngine
from crossrig.model.cancel import Cancel
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Output
from crossrig.model.units import format_size

Messages = Iterable[dict[str, Any]]


def pull(engine: DockerEngine, reference: str, output: Output, cancel: Cancel) -> None:
    repository, _, digest = reference.partition("@")
    try:
        with engine.translating_errors(f"pull {reference}"):
            _follow(lambda: engine.api.pull(repository, digest, stream=True, decode=True), output, cancel)
    except CrossrigError as error:
        if not engine.answers():
            raise
        raise CrossrigError(
            f"{error}\nCheck that this digest was pushed there, and that you can reach the registry and are logged in."
        ) from None


def push(engine: DockerEngine, image: str, repository: str, tag: str, output: Output, cancel: Cancel) -> str:
    """Returns `repository@sha256:...`, with the digest that the registry gave."""
    with engine.translating_errors(f"push to {repository}; you may need `docker login`"):
        engine.api.tag(image, repository, tag)
        last = _follow(lambda: engine.api.push(repository, tag, stream=True, decode=True), output, cancel)
    if digest := re.search(r"digest: (sha256:[0-9a-f]{64})", last):
        return f"{repository}@{digest[1]}"
    raise CrossrigError(f"The push to {repository} ended without a digest: {last}")


def _follow(start: Callable[[], Messages], output: Output, cancel: Cancel) -> str:
    """Returns the last status. The engine reports a failure as one more message."""
    layers: dict[str, tuple[int, int]] = {}
    last, shown = "", 0.0
    for message in _interruptibly(start, cancel):
        # Docker's API has deprecated `error` for `errorDetail`.
        if error := (message.get("errorDetail") or {}).get("message") or message.get("error"):
            raise APIError("", explanation=error)
        detail = message.get("progressDetail") or {}
        if message.get("status") in ("Downloading", "Pushing") and detail.get("total"):
            layers[message["id"]] = (min(detail.get("current", 0), detail["total"]), detail["total"])
            if time.monotonic() > shown + 0.5:
                done, total = map(sum, zip(*layers.values(), strict=True))
                output(f"{done / total:.0%} of {format_size(total)}\n".encode())
                shown = time.monotonic()
        elif "status" in message and not detail:
            last = message["status"]
            output(f"{message.get('id', '')} {last}\n".lstrip().encode())
    return last


def _interruptibly(start: Callable[[], Messages], cancel: Cancel) -> Iterator[dict[str, Any]]:
    """docker-py's streams have no timeout, so a thread reads them, and an interrupt abandons that thread."""
    arrived: queue.SimpleQueue[dict[str, Any] | Exception | None] = queue.SimpleQueue()

    def read() -> None:
        try:
            for message in start():
                arrived.put(message)
        except Exception as error:
            arrived.put(error)
        arrived.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        cancel.check()
        try:
            item = arrived.get(timeout=0.1)
        except queue.Empty:
            continue
        if isinstance(item, Exception):
            raise item
        if item is None:
            return
        yield item
