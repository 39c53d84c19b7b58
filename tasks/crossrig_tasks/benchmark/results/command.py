"""Show results files, or merge the shards of one run into one file.

A file may be crossrig's own, or come from IREE's benchmark suite, or be in any format that a benchmark can have.

examples:
  crossrig results show build/results/benchmark-results-local.json
  crossrig results merge shards/*.json --output benchmark-results-ci.json
"""

import argparse
import sys
from pathlib import Path

from crossrig.api import Plugins, UsageError, align_columns, encode_json, printable, write_json
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.results.load import print_warning, read_results
from crossrig_tasks.benchmark.results.merging import merge
from crossrig_tasks.benchmark.results.records import Results
from crossrig_tasks.benchmark.results.table import tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["show", "merge"])
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="for merge (default: standard output)")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.action == "show" and arguments.output:
        raise UsageError("--output is for merge.")
    files = [(path, read_results(path, result_formats(plugins))) for path in arguments.files]
    if arguments.action == "show":
        _show(files)
        return 0
    merged = merge(files, print_warning)
    if not arguments.output:
        sys.stdout.buffer.write(encode_json(merged))
    elif any(arguments.output.resolve() == path.resolve() for path in arguments.files):
        raise UsageError(f"{arguments.output} is one of the files to merge. Name a new one.")
    else:
        write_json(arguments.output, merged)
    return 0


def _show(files: list[tuple[Path, Results]]) -> None:
    for table in [table for path, results in files for table in tables(results, str(path), modules=True)]:
        rows = align_columns([table.header, *table.rows], left=1 if table.figures else None)
        print(*map(printable, [table.title, *rows, *table.notes]), "", sep="\n")
