"""Say why a task would run: which file, variable, image or dependency differs from when it last succeeded here.

For an incremental task, also say why each test ran the last time.

examples:
  crossrig explain //libs/math:unit
  crossrig explain :build --sandbox --json
"""

import argparse
import json
import sys
from collections.abc import Sequence

from crossrig.arguments.remote_cache import add_remote_cache, remote_cache_of
from crossrig.arguments.run_options import add_mode
from crossrig.arguments.selectors import current_folder
from crossrig.engine.dry_run import Expectation
from crossrig.engine.junit_cases import REASON, property_values, read_cases
from crossrig.engine.options import RunOptions
from crossrig.engine.test_protocol import report_path
from crossrig.graph.selection import Selection, select
from crossrig.graph.workspace import Workspace, open_workspace
from crossrig.model.events import Event, Notice
from crossrig.model.units import format_count
from crossrig.plugins.loading import Plugins
from crossrig.report.terminal.style import Style, escape_controls, printable
from crossrig.running.run import predict

_COLOURS = {
    Expectation.CACHED: "cyan",
    Expectation.WOULD_RUN: "green",
    Expectation.MAY_RUN: "green",
    Expectation.SKIPPED: "yellow",
    Expectation.WOULD_FAIL: "red",
}
_MOST_REASONS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL")
    add_mode(parser)
    parser.add_argument("--executor", default="auto", help="as for run (default: auto)")
    parser.add_argument("--sandbox", action="store_true", help="as for run")
    add_remote_cache(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON array")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins, arguments.mode)
    selection = select(workspace, [arguments.label], folder=current_folder(workspace.root)).with_arguments(
        arguments.passed
    )
    options = RunOptions(executor=arguments.executor, sandbox=arguments.sandbox, remote=remote_cache_of(arguments))
    predictions, _ = predict(workspace, selection, options, print_warnings)
    shown = {
        label: found
        for label, found in reversed(predictions.items())
        if label in selection.chosen or found.verdict != Expectation.CACHED
    }
    tests = {label: _why_tests_ran(workspace, label) for label in shown if selection.tasks[label].incremental}
    if arguments.json:
        rows = [
            {"label": label, "verdict": found.verdict, "reasons": found.reasons}
            | ({"tests": tests[label]} if label in tests else {})
            for label, found in shown.items()
        ]
        print(json.dumps(rows, indent=2))
        return 0
    style = Style(sys.stdout)
    for label, (verdict, reasons, _) in shown.items():
        print(f"{style(_COLOURS[verdict], verdict.ljust(10))} {printable(label)}")
        _print_reasons(reasons, "  ")
        if tests.get(label):
            print("  When it last ran, these tests were not cached:")
            _print_reasons(tests[label], "    ")
    return 0


def _why_tests_ran(workspace: Workspace, label: str) -> list[str]:
    try:
        cases = read_cases(workspace.root / report_path(label))
    except (OSError, ValueError):
        return []
    return list(dict.fromkeys(property_values(cases, REASON)))


def _print_reasons(reasons: Sequence[str], indent: str) -> None:
    for reason in reasons[:_MOST_REASONS]:
        print(f"{indent}{escape_controls(reason)}")
    if len(reasons) > _MOST_REASONS:
        print(f"{indent}and {len(reasons) - _MOST_REASONS} more; --json lists them")


def dry_run(workspace: Workspace, selection: Selection, options: RunOptions) -> int:
    style = Style(sys.stdout)
    predictions, _ = predict(workspace, selection, options, print_warnings)
    for label, (verdict, reasons, _) in predictions.items():
        more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
        why = f"  {style('dim', reasons[0] + more)}" if reasons else ""
        print(f"{style(_COLOURS[verdict], verdict.ljust(10))} {printable(label)}{why}")
    verdicts = [found.verdict for found in predictions.values()]
    tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in _COLOURS if verdict in verdicts)
    print(f"\n{format_count(len(verdicts), 'task')}: {tally}".removesuffix(": "))
    return 0


def print_warnings(event: Event) -> None:
    if isinstance(event, Notice) and event.level == "warning":
        print(f"warning: {escape_controls(event.text)}", file=sys.stderr)
