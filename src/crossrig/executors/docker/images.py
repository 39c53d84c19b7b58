"""From a task's `image` to an image on this engine: pulled by its digest, or else built here from its recipe."""

import json
import os
from functools import partial
from typing import Any

from crossrig.executors.docker.engine import DockerEngine
from crossrig.executors.docker.image_builder import BASE_IMAGE, PACKAGES_LABEL, ImageBuilder
from crossrig.executors.docker.push_pull import pull
from crossrig.files.digests import hash_text
from crossrig.files.locks import open_locks
from crossrig.model.environment import Environment, Recipe
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Announce, Site
from crossrig.processes.runner import ProcessRunner

LOCAL = "crossrig-local"
_SYSTEMS = {"amd64": "x86_64", "arm64": "aarch64"}


class Images:
    def __init__(self, engine: DockerEngine, site: Site, processes: ProcessRunner) -> None:
        self._engine = engine
        self._site = site
        self._builder = ImageBuilder(engine, processes)

    def unpinned(self, image: str) -> str | None:
        if "@" in image or self._pin(self._site.recipes.get(image)):
            return None
        pins, recipe = self._site.pins, self._site.recipes.get(image)
        why = "its recipe has changed since its pin" if pins.outdated(recipe) else "it has no published pin"
        return f"{why} for {self._engine.platform}, so it would be built here. Publish it: crossrig images push"

    def resolve(self, image: str, announce: Announce) -> Environment:
        with self._engine.translating_errors("inspect an image"):
            if recorded := self._recorded(image, announce):
                return recorded
            if "@" in image:
                return self._pinned(image, image, announce)
            recipe = self._site.recipes.get(image)
            if pin := self._pin(recipe):
                return self._pinned(image, pin, announce)
            if self._site.pins.outdated(recipe):
                self._site.warn(
                    f'The recipe "{image}" has changed since its pin. `crossrig images push` renews the pin.'
                )
            return self._local(image, self.build(recipe, announce))

    def build(self, recipe: Recipe, announce: Announce, *, force: bool = False) -> dict[str, Any]:
        """The recipe's local image. Its tag covers the parent's content, so a new parent rebuilds its children."""
        parent = self._parent(recipe.parent, announce) if recipe.parent else None
        beneath = _content(parent) if parent else os.environ.get(BASE_IMAGE, "")
        tag = f"{LOCAL}/{recipe.name}:{hash_text(f'{recipe.digest} {beneath}')[:16]}"
        if not force and (found := self._engine.inspect(tag)):
            return found
        waiting = partial(announce, "waiting for another run that is building it")
        with open_locks(self._site.cache_folder / "lock").hold(f"image:{tag}", self._site.cancel, waiting=waiting):
            if force or not self._engine.inspect(tag):
                parent_tag = self._tag_parent(parent) if parent else None
                self._builder.build(recipe, parent_tag, tag, announce(f'building "{recipe.name}"'), force=force)
        return self._present(tag)

    def _parent(self, recipe: Recipe, announce: Announce) -> dict[str, Any]:
        pin = self._pin(recipe)
        return self._pulled(pin, announce) if pin else self.build(recipe, announce)

    def _tag_parent(self, parent: dict[str, Any]) -> str:
        """BuildKit takes no image id after FROM."""
        self._engine.api.tag(parent["Id"], f"{LOCAL}/parents", _content(parent)[:16])
        return f"{LOCAL}/parents:{_content(parent)[:16]}"

    def _pin(self, recipe: Recipe) -> str | None:
        return self._site.pins.published(recipe, self._engine.platform)

    def _pulled(self, reference: str, announce: Announce) -> dict[str, Any]:
        if found := self._engine.inspect(reference):
            return found
        pull(self._engine, reference, announce(f"pulling {reference}"), self._site.cancel)
        return self._present(reference)

    def _present(self, reference: str) -> dict[str, Any]:
        if found := self._engine.inspect(reference):
            return found
        raise CrossrigError(f"the engine does not have {reference}, though it has just built or pulled it")

    def _pinned(self, name: str, reference: str, announce: Announce) -> Environment:
        # Not the image's id, which differs between engines. The digest may be an index's: the platform is keyed too.
        found = self._pulled(reference, announce)
        return self._environment(found, name, reference.partition("@")[2], reference, reference, pinned=True)

    def _local(self, name: str, found: dict[str, Any]) -> Environment:
        content = _content(found)
        listed = ((found.get("Config") or {}).get("Labels") or {}).get(PACKAGES_LABEL, "")
        packages = tuple(sorted(filter(None, listed.split(","))))
        description = f"local image {name} {content[:12]}"
        return self._environment(found, name, f"local {content}", description, found["Id"], packages=packages)

    def _recorded(self, image: str, announce: Announce) -> Environment | None:
        """The image of an earlier run, if it is on this engine or in the repository that this workspace pins.

        A file from elsewhere must not be able to make us pull and run an image of its choosing.
        """
        recorded = self._site.recorded.get(image)
        if recorded is None or recorded.reference is None or "@" in image:
            return None
        found = self._engine.inspect(recorded.reference)
        if recorded.pinned:
            trusted = self._site.pins.repositories(self._site.recipes.get(image))
            usable = found or recorded.reference.partition("@")[0] in trusted
            return self._pinned(image, recorded.reference, announce) if usable else None
        return self._local(image, found) if found and recorded.identity == f"local {_content(found)}" else None

    def _environment(
        self, found: dict[str, Any], name: str, identity: str, description: str, reference: str, **more: Any
    ) -> Environment:
        architecture = found["Architecture"]
        emulated = f"{found['Os']}/{architecture}" != self._engine.platform
        platform = f"{found['Os']}-{_SYSTEMS.get(architecture, architecture)}"
        return Environment(
            "image",
            name,
            f"{identity} emulated" if emulated else identity,
            f"{description} (emulated)" if emulated else description,
            platform,
            emulated=emulated,
            reference=reference,
            **more,
        )


def _content(image: dict[str, Any]) -> str:
    """What a task can see of an image: its files and its variables."""
    return hash_text(json.dumps([image["RootFS"].get("Layers"), (image.get("Config") or {}).get("Env")]))
