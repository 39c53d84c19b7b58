"""List what the plugins offer."""

import json


def add_arguments(parser):
    pass


def main(arguments, plugins):
    found = {
        "names": list(plugins.names),
        "targets": {name: one.description for name, one in plugins.targets.items()},
        "enabled_targets": list(plugins.enabled_targets(["acme-board"])),
        "task_types": {name: one.kind for name, one in plugins.task_types.items()},
        "sections": {name: one.name for name, one in plugins.sections.items()},
        "executors": {name: one.cluster for name, one in plugins.executors.items()},
        "cache_backends": {name: one.name for name, one in plugins.cache_backends.items()},
        "commands": {name: one.help for name, one in plugins.commands.items()},
        "recipes": [recipe.name for folder in plugins.recipe_folders() for recipe in folder.iterdir()],
    }
    print(json.dumps(found))
    return 0
