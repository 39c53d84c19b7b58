"""Comparing a workspace's recipes with its lock, and bringing the lock up to date."""

from collections.abc import Iterator, Sequence

import msgspec

from crossrig.graph.workspace import Workspace
from crossrig.model.environment import Pin, Recipe
from crossrig.model.errors import UsageError


def chosen_recipes(workspace: Workspace, names: Sequence[str]) -> list[Recipe]:
    """The named recipes with their parents and dependents, or all that the workspace has or uses. Parents first."""
    recipes = workspace.recipes
    named = {recipes.get(name).name for name in names}
    own = {name for name, folder in recipes.folders.items() if folder.parent == workspace.pins.path.parent}
    used = {task.image for task in workspace.plan.tasks.values() if task.placement != "host"} & recipes.folders.keys()
    lineages = [recipes.get(str(name)).lineage for name in sorted(map(str, own | used | named))]
    wanted = [lineage for lineage in lineages if not named or named.intersection(part.name for part in lineage)]
    if not wanted:
        raise UsageError("This workspace has no recipe under docker/, and no task that uses a plugin's.")
    return list({part.name: part for lineage in wanted for part in lineage}.values())


def stale_pins(workspace: Workspace, recipes: Sequence[Recipe]) -> Iterator[str]:
    pinned = workspace.pins.read().images
    for recipe in recipes:
        pin = pinned.get(recipe.name)
        if pin is None:
            yield f'"{recipe.name}" is not in docker/images.lock. Run: crossrig images lock'
        elif pin.recipe != recipe.digest:
            remedy = "push" if pin.published else "lock"
            yield f'"{recipe.name}", or a recipe beneath it, has changed since its pin. Run: crossrig images {remedy}'
    for name in sorted(pinned.keys() - workspace.recipes.folders.keys()):
        yield f'"{name}" is in docker/images.lock, but has no recipe. Run: crossrig images lock'


def update_lock(workspace: Workspace, recipes: Sequence[Recipe]) -> list[str]:
    """Returns a line about each recipe whose entry changed."""
    lock = workspace.pins.read()
    images = {name: pin for name, pin in lock.images.items() if name in workspace.recipes.folders}
    changes = [f"removed   {name}" for name in lock.images if name not in images]
    for recipe in recipes:
        old = images.get(recipe.name)
        if old is None or old.recipe != recipe.digest:
            images[recipe.name] = Pin(recipe.digest)
            lost = "; its published pin was for the earlier recipe, so push it again" if old and old.published else ""
            changes.append(f"locked    {recipe.name}  as a local image{lost}")
    if changes:
        workspace.pins.write(msgspec.structs.replace(lock, images=images))
    return changes
