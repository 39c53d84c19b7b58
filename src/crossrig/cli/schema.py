"""Print the JSON Schema of tasks.yaml or registry.yaml, for an editor. It has the keys of every plugin here.

examples:
  crossrig schema tasks > tasks.schema.json
  crossrig schema registry > registry.schema.json
"""

import argparse
import json

from crossrig.config.json_schema import registry_schema, tasks_schema
from crossrig.plugins.loading import Plugins


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", choices=["tasks", "registry"])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    types = plugins.task_types
    schema = tasks_schema(types) if arguments.file == "tasks" else registry_schema(types, plugins.sections)
    print(json.dumps(schema, indent=2))
    return 0
