"""Build the environments' images, publish them, and keep docker/images.lock true.

  build    build what has changed, parents first; needs no registry
  lock     build, and record each recipe in the lock; a changed recipe loses its pin
  push     build, push, and pin each image by the digest that the registry gives
  verify   fail if a recipe has changed since the lock was written; needs no engine

examples:
  crossrig images build iree
  crossrig images push --registry registry.example.com/team
"""

import argparse
import re
import sys
from contextlib import closing

from crossrig.arguments.signals import cancel_on_signals
from crossrig.environments.image_lock_update import chosen_recipes, stale_pins, update_lock
from crossrig.graph.workspace import open_workspace
from crossrig.model.errors import UsageError
from crossrig.model.units import format_count
from crossrig.plugins.loading import Plugins

_REGISTRY = r"[\w.-]+(:\d+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["build", "lock", "push", "verify"])
    add("names", nargs="*", metavar="NAME", help="these, with their parents and what stands on them (default: all)")
    add("--registry", metavar="PREFIX", help="push to PREFIX/<name> (default: where the lock's pins were pushed)")
    add("--force", action="store_true", help="build afresh, as for newer system packages")
    add("--no-build", action="store_true", help="with lock: only record the recipes")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace, action = open_workspace(plugins), arguments.action
    recipes = chosen_recipes(workspace, arguments.names)
    if arguments.registry and action != "push":
        raise UsageError("--registry goes with `crossrig images push`.")
    if arguments.no_build and action != "lock":
        raise UsageError("--no-build goes with `crossrig images lock`.")
    if action == "verify":
        found = list(stale_pins(workspace, recipes))
        print("\n".join(found) or f"docker/images.lock is up to date for {format_count(len(recipes), 'recipe')}.")
        return 1 if found else 0

    registry = (arguments.registry or workspace.pins.read().registry or "").rstrip("/")
    if action == "push" and not re.fullmatch(_REGISTRY, registry):
        raise UsageError("Say where to push, in lower case, as in: --registry registry.example.com/team")
    if not arguments.no_build:
        from crossrig.executors.docker.publishing import Publisher

        with cancel_on_signals() as cancel, closing(Publisher(workspace, cancel, sys.stdout)) as publisher:
            for recipe in recipes:
                # Not the parents of those named: their other children would be left on the old image.
                named = not arguments.names or any(part.name in arguments.names for part in recipe.lineage)
                if action == "push":
                    publisher.push(recipe, registry, force=arguments.force and named)
                else:
                    publisher.build(recipe, force=arguments.force and named)
    if action != "build":
        for line in update_lock(workspace, recipes):
            print(line)
    return 0
