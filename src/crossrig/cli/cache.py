"""Show the cache's size, prune it to a limit, or clear it.

examples:
  crossrig cache
  crossrig cache prune --max-size 2GB
"""

import argparse
import json

from crossrig import machine
from crossrig.cache.pruning import prune, size_limit, usage
from crossrig.cache.store import Store
from crossrig.cancel import Cancel
from crossrig.cli.selectors import argument
from crossrig.errors import UsageError
from crossrig.plugins.loading import Plugins
from crossrig.terminal.style import columns
from crossrig.units import format_size, parse_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["info", "prune", "clear"], default="info")
    parser.add_argument("--max-size", type=argument(parse_size), metavar="SIZE", help="prune to this size")
    parser.add_argument("--json", action="store_true", help="print a JSON object")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.max_size is not None and arguments.action != "prune":
        raise UsageError("--max-size goes with `crossrig cache prune`.")
    folder, limit = machine.cache_folder(), size_limit()
    store = Store(folder)
    before = now = usage(store)
    if arguments.action == "clear":
        now = prune(store, 0, Cancel())
    elif arguments.action == "prune":
        now = prune(store, limit if arguments.max_size is None else arguments.max_size, Cancel())
    freed = max(0, before.size - now.size)
    if arguments.json:
        print(json.dumps({"folder": str(folder), **now._asdict(), "limit": limit, "freed": freed}))
        return 0
    rows = [("folder", str(folder)), ("entries", str(now.entries))]
    rows.append(("size", f"{format_size(now.size)} of {format_size(limit)}"))
    if arguments.action != "info":
        rows.append(("freed", format_size(freed)))
    print("\n".join(columns(rows)))
    return 0
