"""The options that `ab` and `compare` share, and what they print."""

import argparse
import json
import sys
from collections.abc import Collection
from pathlib import Path

import msgspec

from crossrig.api import Style, align_columns, check_writable, printable, write_atomically
from crossrig_tasks.benchmark.results.metrics import OF_MODULES
from crossrig_tasks.benchmark.verdicts import causes, formatting
from crossrig_tasks.benchmark.verdicts.markdown import markdown
from crossrig_tasks.benchmark.verdicts.records import Verdicts, worst_first

_COLOURS = {"failed": "red", "regressed": "red", "inconclusive": "yellow", "missing": "yellow", "improved": "green"}


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    metric = "judge this, in place of time: instructions, peak_memory_bytes, file_bytes, build_time, or a reported one"
    parser.add_argument("--metric", action="append", default=[], metavar="NAME", help=f"{metric}; may be repeated")
    parser.add_argument("--threshold", metavar="LIMIT", help="for all times, or each --metric, such as 3%% or 2ms")
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_markdown(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write a pull-request comment")


def check_output(arguments: argparse.Namespace) -> None:
    if arguments.markdown:
        check_writable("--markdown", arguments.markdown)


def print_json(record: object) -> None:
    print(json.dumps(msgspec.to_builtins(record), indent=2, allow_nan=False))


def print_verdicts(report: Verdicts, arguments: argparse.Namespace, root: Path = Path()) -> int:
    """Returns the exit status. Flame graphs are beneath `root`."""
    report = msgspec.structs.replace(report, benchmarks=worst_first(report.benchmarks))
    for warning in report.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if arguments.json:
        print_json(report)
    else:
        print(*_lines(report, () if arguments.metric else OF_MODULES, Style(sys.stdout), root), sep="\n")
    if arguments.markdown:
        write_atomically(arguments.markdown, markdown(report).encode())
    return int(any(one.bad for one in report.benchmarks))


def _lines(report: Verdicts, hidden_metrics: Collection[str], style: Style, root: Path) -> list[str]:
    shown = [one for one in report.benchmarks if one.metric not in hidden_metrics or one.verdict != "unchanged"]
    lines = [style("bold", printable(f"{report.head} against {report.base}"))]
    if shown:
        header, *rows = align_columns([list(map(printable, row)) for row in formatting.rows(shown)], left=2)
        lines.append(style("dim", header))
        for one, row in zip(shown, rows, strict=True):
            lines.append(style(_COLOURS.get(one.verdict, "dim"), one.verdict) + row.removeprefix(one.verdict))
    notes = [f"{names}: {reason}." for names, reason in formatting.reasons(shown)]
    if hidden := len(report.benchmarks) - len(shown):
        notes.append(f"Sizes and dispatch counts that are unchanged: {hidden}.")
    if unverified := sum(one.metric == "time" and one.head is not None and not one.verified for one in shown):
        notes.append(f"Unverified: nothing has checked the output of {unverified} of these.")
    if any(one.emulated and one.metric == "time" for one in shown):
        notes.append("Some ran emulated, so their times say nothing about real hardware. Try --metric instructions.")
    if any(not one.asked and one.verdict == "regressed" for one in shown):
        notes.append('A metric fails this command only if --metric or "thresholds" names it.')
    lines += [style("dim", printable(note)) for note in notes]
    lines += [f"To settle it: {printable(command)}" for command in formatting.commands(shown)]
    for one in (one for one in shown if one.profile):
        lines += ["", *map(printable, causes.terminal_lines(one, root))]
    return [*lines, "", formatting.tally(report.benchmarks)]
