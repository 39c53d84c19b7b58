"""Building and pushing images on request, with what Docker prints passed straight on."""

from typing import TextIO

import msgspec

from crossrig import machine
from crossrig.executors.docker.engine import require_engine
from crossrig.executors.docker.images import Images
from crossrig.executors.docker.push_pull import push
from crossrig.files.locks import MachineLocks
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.environment import Pin, Recipe
from crossrig.model.execution import Output, Site
from crossrig.processes.runner import ProcessRunner


class Publisher:
    def __init__(self, workspace: Workspace, cancel: Cancel, stream: TextIO) -> None:
        self._pins = workspace.pins
        self._cancel = cancel
        self._stream = stream
        self._engine = require_engine()
        self._processes = ProcessRunner(cancel)
        site = Site(workspace.root, machine.cache_folder(), workspace.recipes, workspace.pins, cancel, self._say)
        self._images = Images(self._engine, site, self._processes)
        self._worked = False

    def build(self, recipe: Recipe, *, force: bool) -> None:
        pin = self._pins.published(recipe, self._engine.platform)
        if pin:
            hint = "  (to replace it: crossrig images push --force)" if force else ""
            self._say(f"pinned    {recipe.name}  {pin}{hint}")
        else:
            self._build(recipe, force)

    def push(self, recipe: Recipe, registry: str, *, force: bool) -> None:
        platform, repository = self._engine.platform, f"{registry}/{recipe.name}"
        pin = self._pins.published(recipe, platform)
        if pin and pin.startswith(f"{repository}@") and not force:
            self._say(f"pinned    {recipe.name}  {pin}")
            return
        image = self._build(recipe, force)
        # The image's own id is in the tag, so that no push untags, and so orphans, what an earlier commit pins.
        tag = f"{recipe.digest[:12]}-{image.rpartition(':')[2][:12]}"
        pin = push(self._engine, image, repository, tag, self._announce(f"pushing to {repository}"), self._cancel)
        lock = self._pins.read()
        old = lock.images.get(recipe.name)
        published = (old.published if old and old.recipe == recipe.digest else {}) | {platform: pin}
        images = lock.images | {recipe.name: Pin(recipe.digest, dict(sorted(published.items())))}
        self._pins.write(msgspec.structs.replace(lock, registry=registry, images=images))
        self._say(f"pushed    {recipe.name}  {pin}")

    def close(self) -> None:
        self._processes.close()

    def _build(self, recipe: Recipe, force: bool) -> str:
        self._worked = False
        quiet = MachineLocks(self._cancel).working(lambda: self._say("Waiting for another run's measurement."))
        with quiet, self._engine.translating_errors("build an image"):
            image = self._images.build(recipe, self._announce, force=force)
        self._say(f"{'built' if self._worked else 'current':9} {recipe.name}  local image")
        return str(image["Id"])

    def _announce(self, detail: str) -> Output:
        self._worked = True
        self._say(f"start     {detail}")
        return lambda data: self._say(data.decode(errors="replace"), end="")

    def _say(self, text: str, end: str = "\n") -> None:
        print(text, end=end, file=self._stream, flush=True)
