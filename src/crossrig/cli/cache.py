"""Show the cache's size, prune it to a limit, clear it, or carry some of it to another machine.

`export` writes the results of the selected tasks, and of all that they depend on, to a bundle. After `import`, those
count in this checkout even if its own images or tools differ.

examples:
  crossrig cache
  crossrig cache prune --max-size 2GB
  crossrig cache export modules.tar //... --kind artifact
  crossrig cache import modules.tar
"""

import argparse
import json
import sys
from pathlib import Path

from crossrig import machine
from crossrig.arguments.remote_cache import add_remote_cache, remote_cache_of
from crossrig.arguments.selectors import add_selectors, selection_of
from crossrig.arguments.values import argument_type, check_writable
from crossrig.cache.action_cache import ActionCache
from crossrig.cache.pruning import prune, size_limit, usage
from crossrig.cli.explain import print_warnings
from crossrig.engine.dry_run import Expectation
from crossrig.engine.options import RunOptions
from crossrig.graph.workspace import open_workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import UsageError
from crossrig.model.units import format_count, format_size, parse_size
from crossrig.plugins.loading import Plugins
from crossrig.remote.bundle import BundledResult, read_bundle, write_bundle
from crossrig.report.terminal.style import align_columns
from crossrig.running.run import predict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["info", "prune", "clear", "export", "import"], default="info")
    parser.add_argument("bundle", nargs="?", type=Path, metavar="BUNDLE", help="the file to export or import")
    parser.add_argument("--max-size", type=argument_type(parse_size), metavar="SIZE", help="prune to this size")
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    add_selectors(parser)
    parser.add_argument("--executor", default="auto", help="for export: that of the run (default: auto)")
    add_remote_cache(parser)


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.max_size is not None and arguments.action != "prune":
        raise UsageError("--max-size goes with `crossrig cache prune`.")
    if (arguments.action in ("export", "import")) != bool(arguments.bundle):
        raise UsageError("A bundle's name goes with `crossrig cache export` and `import`, and each needs one.")
    selectors = ("patterns", "kind", "target", "device", "preset", "filter", "shard", "affected")
    if arguments.action != "export" and any(getattr(arguments, name) for name in selectors):
        raise UsageError("Only `crossrig cache export` selects tasks.")
    if not arguments.bundle:
        _show_or_prune(arguments)
        return 0
    if arguments.action == "export":
        entries = _export(arguments, plugins)
    else:
        entries = read_bundle(arguments.bundle, open_workspace(plugins), ActionCache(machine.cache_folder()), _warn)
    size = arguments.bundle.stat().st_size
    said = (
        f"{arguments.action.capitalize()}ed {format_count(entries, 'result')}: {arguments.bundle}, {format_size(size)}."
    )
    print(json.dumps({"entries": entries, "size": size}) if arguments.json else said)
    return 0


def _export(arguments: argparse.Namespace, plugins: Plugins) -> int:
    check_writable("export", arguments.bundle)
    workspace = open_workspace(plugins)
    options = RunOptions(executor=arguments.executor, remote=remote_cache_of(arguments))
    predictions, cache = predict(workspace, selection_of(arguments, workspace), options, print_warnings)
    absent = [
        label
        for label, prediction in predictions.items()
        if prediction.verdict not in (Expectation.CACHED, Expectation.SKIPPED)
        and workspace.plan.tasks[label].kind != "benchmark"
    ]
    if absent:
        _warn(f"Left out for want of a cached result: {format_count(len(absent), 'task')}, such as {absent[0]}.")
    hits = (prediction.hit for prediction in predictions.values() if prediction.hit)
    results = (BundledResult.of(hit.entry, hit.action.setup, workspace) for hit in hits)
    return write_bundle(arguments.bundle, results, workspace, cache, _warn)


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def _show_or_prune(arguments: argparse.Namespace) -> None:
    folder, limit = machine.cache_folder(), size_limit()
    cache = ActionCache(folder)
    before = now = usage(cache)
    if arguments.action == "clear":
        now = prune(cache, 0, Cancel())
    elif arguments.action == "prune":
        now = prune(cache, limit if arguments.max_size is None else arguments.max_size, Cancel())
    freed = max(0, before.size - now.size)
    if arguments.json:
        print(json.dumps({"folder": str(folder), **now._asdict(), "limit": limit, "freed": freed}))
        return
    rows = [("folder", str(folder)), ("entries", str(now.entries))]
    rows.append(("size", f"{format_size(now.size)} of {format_size(limit)}"))
    if arguments.action != "info":
        rows.append(("freed", format_size(freed)))
    print("\n".join(align_columns(rows)))
