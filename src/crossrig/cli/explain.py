"""Say why a task would run: which file, variable, image or dependency differs from when it last succeeded here.

examples:
  crossrig explain //libs/math:unit
  crossrig explain :build --sandbox --json
"""

import argparse
import json
import sys

from crossrig.cli.selectors import folder_in, open_workspace
from crossrig.graph.selection import Selection, select
from crossrig.plugins.loading import Plugins
from crossrig.remote.settings import add_remote_cache, remote_cache_of
from crossrig.running.events import Event, Notice
from crossrig.running.forecast import Forecast, Prediction
from crossrig.running.options import Options
from crossrig.terminal.style import Style
from crossrig.units import count
from crossrig.workspace import Workspace

_COLOURS = {"cached": "cyan", "would run": "green", "may run": "green", "skipped": "yellow", "would fail": "red"}
_MOST_REASONS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL")
    parser.add_argument("--executor", default="auto", help="as for run (default: auto)")
    parser.add_argument("--sandbox", action="store_true", help="as for run")
    add_remote_cache(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON array")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins)
    selection = select(workspace, [arguments.label], folder=folder_in(workspace.root)).with_arguments(arguments.passed)
    options = Options(executor=arguments.executor, sandbox=arguments.sandbox, remote=remote_cache_of(arguments))
    predictions = _predict(workspace, selection, options)
    shown = {
        label: found
        for label, found in reversed(predictions.items())
        if label in selection.chosen or found.verdict != "cached"
    }
    if arguments.json:
        rows = [{"label": label, "verdict": found.verdict, "reasons": found.reasons} for label, found in shown.items()]
        print(json.dumps(rows, indent=2))
        return 0
    style = Style(sys.stdout)
    for label, (verdict, reasons) in shown.items():
        print(f"{style(_COLOURS[verdict], verdict.ljust(10))} {label}")
        for reason in reasons[:_MOST_REASONS]:
            print(f"  {reason}")
        if len(reasons) > _MOST_REASONS:
            print(f"  and {len(reasons) - _MOST_REASONS} more; --json lists them")
    return 0


def dry_run(workspace: Workspace, selection: Selection, options: Options) -> int:
    style, predictions = Style(sys.stdout), _predict(workspace, selection, options)
    for label, (verdict, reasons) in predictions.items():
        more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
        why = f"  {style('dim', reasons[0] + more)}" if reasons else ""
        print(f"{style(_COLOURS[verdict], verdict.ljust(10))} {label}{why}")
    verdicts: list[str] = [found.verdict for found in predictions.values()]
    tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in _COLOURS if verdict in verdicts)
    print(f"\n{count(len(verdicts), 'task')}: {tally}".removesuffix(": "))
    return 0


def _predict(workspace: Workspace, selection: Selection, options: Options) -> dict[str, Prediction]:
    return Forecast(workspace, selection, options, print_warnings).predict()


def print_warnings(event: Event) -> None:
    if isinstance(event, Notice) and event.level == "warning":
        print(f"warning: {event.text}", file=sys.stderr)
